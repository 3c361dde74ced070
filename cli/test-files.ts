import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { catalogue } from '../catalogue.js';
import { UsageError } from '../base/errors.js';
import { isTestFile, loadCases, testFileOf } from './testing/cases.js';
import { runCase } from './testing/run-case.js';
import { findPipeline } from './pipelines.js';
import { printLines } from './print-lines.js';

/** The test files that a folder, a pipeline or a test file stands for. */
export function findTestFiles(target: string): string[] {
  if (statSync(target, { throwIfNoEntry: false })?.isDirectory()) {
    const names = readdirSync(target).filter(isTestFile).sort();
    if (names.length > 0) return names.map((name) => join(target, name));
    throw new UsageError(`there is no NAME.test.yaml in ${resolve(target)}; "weir init" writes an example`);
  }
  const file = isTestFile(target) ? target : testFileOf(findPipeline(target));
  if (file !== target && !existsSync(file)) throw new UsageError(`${target} has no tests; they would be in ${file}`);
  return [file];
}

/** Runs every case and reports on standard output. Gives the exit status. */
export async function runTestFiles(files: readonly string[]): Promise<number> {
  const mistakes: string[] = [];
  let [passed, failed] = [0, 0];
  for (const file of files) {
    const cases = await loadCases(file, catalogue).catch((error: unknown) => {
      if (!(error instanceof UsageError)) throw error;
      mistakes.push(error.message);
      return [];
    });
    for (const testCase of cases) {
      const differences = await inFolder(dirname(file), () => runCase(testCase));
      if (differences.length > 0) failed++;
      else passed++;
      await printLines([
        `${differences.length > 0 ? 'FAIL' : 'ok  '}  ${file}: ${testCase.name}`,
        ...differences.map(({ at, message }) => `      ${file}:${at.line}:${at.column}: ${message}`),
      ]);
    }
  }
  if (passed + failed > 0) console.error(`${passed} passed, ${failed} failed`);
  if (mistakes.length > 0) throw new UsageError(mistakes.join('\n'));
  return failed > 0 ? 1 : 0;
}

/** A case's paths start at its file, so that it passes wherever the command is called from. */
async function inFolder<Result>(folder: string, work: () => Promise<Result>): Promise<Result> {
  const before = process.cwd();
  process.chdir(folder);
  try {
    return await work();
  } finally {
    process.chdir(before);
  }
}
