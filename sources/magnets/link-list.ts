import { FormatError } from '../../protocols/format-error.js';
import { NOT_UTF8 } from '../../protocols/input/decode.js';
import { textLines } from '../../protocols/input/text-lines.js';
import { magnetPeers, parseMagnetOrHash } from '../../protocols/magnet.js';

/** A link with hundreds of trackers stays far below this. */
const MAX_LINE_BYTES = 2 ** 20;
const QUOTED_CHARACTERS = 80;

export type ListEntry = { line: number } & ({ infohash: string; peers: string[] } | { text: string; problem: string });

/** The links and hashes in a text, and what is wrong with each line that has none. Throws if it is no text. */
export async function* readLinkList(input: AsyncIterable<Buffer>): AsyncGenerator<ListEntry> {
  for await (const lines of textLines(input, MAX_LINE_BYTES)) {
    for (const { number: line, text, problem } of lines) {
      // Hashes and addresses are ASCII, so a title beside them may be in any encoding.
      if (problem && problem !== NOT_UTF8) yield { line, text, problem };
      else yield* entriesOf(text, line);
    }
  }
}

/** A name that was not encoded may hold spaces and a #. The link's other parameters follow it. */
const RAW_NAME = /(?<=[?&;]dn=)(?:(?!magnet:)[^\t]){1,500}?(?=&(?:amp;)?(?:xt(?:\.\d+)?|x\.pe|tr|xl)=)/gi;

/** Words around a link or hash, such as a title or a spreadsheet's other columns, are ignored. */
function entriesOf(text: string, line: number): ListEntry[] {
  if (text.includes('\0') || (line === 1 && /^d\d+:(announce|comment|creat|encoding|info)/.test(text))) {
    throw new FormatError(`line ${line} is not text. For .torrent files, use "weir import"`);
  }
  const content = text.replace(RAW_NAME, '').replace(/(^"?|\s)(#|\/\/).*/s, '');
  const words = content
    .split(/[\s"<>]+|(?=magnet(?::\?|:?%(?:25)*3[af]))/i)
    .flatMap((word) => (parseMagnetOrHash(word) ? word : word.split(/[,;'|()[\]]/)))
    .filter(Boolean);
  const entries = words.flatMap((word): ListEntry[] => {
    const infohash = parseMagnetOrHash(word);
    if (infohash) return [{ line, infohash, peers: magnetPeers(word) }];
    return /^magnet[:%]/i.test(word) ? [{ line, text: word, problem: problemOf(word) }] : [];
  });
  return entries.length > 0 || words.length === 0 ? entries : [{ line, text, problem: problemOf(content.trim()) }];
}

function problemOf(text: string): string {
  const quoted = `"${text.slice(0, QUOTED_CHARACTERS)}${text.length > QUOTED_CHARACTERS ? '…' : ''}"`;
  if (/^magnet[:%]/i.test(text)) return `${quoted} has no whole BitTorrent hash (xt=urn:btih:… or xt=urn:btmh:1220…)`;
  if (/^[0-9a-f]{8,}$/i.test(text)) return `${quoted} has ${text.length} hex digits, and a hash has 40 or 64`;
  return `${quoted} is neither a magnet link nor an info-hash`;
}
