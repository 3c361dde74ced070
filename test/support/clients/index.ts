// The drivers of Grafana and DBeaver, each in a small program that uses it as they do.
import { execFile, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { cached, canRunJars, fetchJars } from '../jars.mjs';
import { describeWith } from '../needs.js';

const run = promisify(execFile);
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const [, version] = /clickhouse-jdbc<\/artifactId>\s*<version>(.+?)</.exec(
  readFileSync(here('dbeaver/pom.xml'), 'utf8'),
);
const jars = cached(`clickhouse-jdbc-${version}`);

export const describeWithGo = describeWith(spawnSync('go', ['version']).status === 0, 'Go 1.26 or newer');
export const describeWithJdbc = describeWith(
  canRunJars(jars) && spawnSync('javac', ['--version']).status === 0,
  'apt install default-jdk-headless maven',
);

/** Each statement's rows, or its error as text. */
export async function askAsGrafana(host, password, statements) {
  const program = cached('grafana-client');
  await run('go', ['build', '-o', program, '.'], { cwd: here('grafana') });
  const asking = run(program, [host, password]);
  asking.child.stdin.end(JSON.stringify(statements));
  return JSON.parse((await asking).stdout);
}

/** What each step of browsing found. */
export async function browseAsDBeaver(host, password) {
  await fetchJars(here('dbeaver/pom.xml'), jars);
  const java = ['-XX:TieredStopAtLevel=1', '-Dfile.encoding=UTF-8', '-Dstdout.encoding=UTF-8', '-cp', join(jars, '*')];
  const { stdout } = await run('java', [...java, here('dbeaver/Browse.java'), `jdbc:clickhouse://${host}`, password]);
  const lines = stdout.trimEnd().split('\n');
  return Object.fromEntries(
    lines.map((line) => line.split('\t')).map(([step, ...found]) => [step, found.filter(Boolean)]),
  );
}
