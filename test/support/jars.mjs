import { execFile, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';

const isInstalled = (command) => spawnSync(command, ['--version']).status === 0;

export const cached = (name) => join(resolve(process.env.WEIR_TEST_CACHE ?? '.cache'), name);

/** Whether there is a Java, and the jars in that folder or a way to get them. */
export const canRunJars = (jars) => isInstalled('java') && (existsSync(jars) || isInstalled('mvn'));

/** Fills the folder `jars`, unless it exists, with what the pom depends on. */
export async function fetchJars(pom, jars) {
  if (existsSync(jars)) return;
  mkdirSync(dirname(jars), { recursive: true });
  const draft = mkdtempSync(`${jars}-`);
  const goal = ['dependency:copy-dependencies', '-DincludeScope=runtime', `-DoutputDirectory=${draft}`];
  await promisify(execFile)('mvn', ['--quiet', '--batch-mode', '--file', pom, ...goal]);
  // Another suite may have fetched them meanwhile.
  if (existsSync(jars)) rmSync(draft, { recursive: true });
  else renameSync(draft, jars);
}
