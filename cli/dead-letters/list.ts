import { printable } from '../../base/log.js';
import { alignColumns } from '../columns.js';
import { printLines } from '../print-lines.js';
import { LetterFiles, type Choice } from './files.js';
import { Reasons, type Group } from './reasons.js';

export async function list(args: Choice & { format: string }): Promise<void> {
  const rows: (Group & { pipeline: string })[] = [];
  for (const files of await LetterFiles.chosen(args)) {
    const reasons = new Reasons();
    for await (const { stage, reason, json } of files.all()) {
      reasons.add(stage, reason, typeof json.failed_at === 'string' ? json.failed_at : '');
    }
    rows.push(...reasons.list().map((group) => ({ pipeline: files.name, ...group })));
  }
  if (rows.length === 0) return console.error('No dead letters.');
  if (args.format === 'jsonl') return printLines(rows.map((row) => JSON.stringify(row)));
  const cells = rows.map(({ pipeline, stage, letters, last, reason }) =>
    [pipeline, stage, String(letters), last.slice(0, 19).replace('T', ' '), reason].map(printable),
  );
  const header = ['pipeline', 'stage', 'letters', 'last (UTC)', 'reason'];
  return printLines(
    alignColumns(
      [header, ...cells],
      header.map((name) => name === 'letters'),
    ),
  );
}
