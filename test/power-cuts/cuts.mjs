// Cuts the power at seeded moments, and prints a line of JSON for each cut with what was lost.
// As root, after a build: unshare -m node test/power-cuts/cuts.mjs CUTS SEED [SCENE]…
import { execFileSync, spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { corrected } from '../format-1/views.mjs';
import { withUnknowns } from '../support/formats/views.mjs';
import { clickHouseServer } from '../support/servers/clickhouse.mjs';
import { loopDisk } from './disk.mjs';
import { hashOf, PER_BATCH } from './events.mjs';

const [cuts = 6, seed = 1] = process.argv.slice(2, 4).map(Number);
const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const weir = here('../../dist/cli/weir.cjs');
let draws = 0;
const random = (below) => parseInt(hash('sha1', `${seed} ${draws++}`).slice(0, 8), 16) % below;

const scratch = mkdtempSync(join(tmpdir(), 'weir-cuts-'));
const disk = loopDisk(scratch);
const data = join(disk.path, 'data');
const server = await clickHouseServer({ folder: join(disk.path, 'server') });
// The server's configuration is written without a sync.
disk.sync();
/** Each store lives through every cut, so old rows are at stake in each. */
const committed = { embedded: new Set(), server: new Set() };
const purged = new Set();

function launch(...args) {
  const child = spawn(process.execPath, args.map(String), { stdio: ['ignore', 'pipe', 'inherit'] });
  const state = { out: '', hasEnded: false };
  child.stdout.on('data', (text) => (state.out += text));
  const ended = once(child, 'close').then(([code]) => ((state.hasEnded = true), code));
  const until = async (isReached) => {
    while (!state.hasEnded && !isReached()) await sleep(2);
  };
  return Object.assign(state, { ended, until, kill: () => (child.kill('SIGKILL'), ended) });
}

/** Gives the exit status of `work`, or null if it was still running. */
async function cut(work) {
  const [status] = await Promise.all([work.kill(), server.stop()]);
  if (status) throw new Error(`the work failed by itself, with status ${status}`);
  if (random(2)) disk.commitJournal();
  disk.cutPower();
  return status;
}

async function inspect(...place) {
  const inspector = launch(here('inspect.mjs'), ...place);
  if ((await inspector.ended) !== 0) throw new Error('the store does not open');
  return JSON.parse(inspector.out);
}

async function cutWriter(round, { batches = 1000, merges = false, url, wait }) {
  const writer = launch(here('work.mjs'), disk.path, round, batches, merges, ...(url ? [url] : []));
  const commits = () => writer.out.split('\n').length - 1;
  await wait(writer, commits);
  const status = await cut(writer);
  const hashes = Array.from({ length: commits() * PER_BATCH }, (_, n) => hashOf(round, n));
  const kept = committed[url ? 'server' : 'embedded'];
  for (const one of hashes) kept.add(one);
  if (url) await server.start();
  const { problems, broken, whole, stored } = await inspect(data, ...(url ? [url] : []));
  await server.stop();
  const lines = readFileSync(join(disk.path, `round-${round}.jsonl`), 'utf8');
  const unwritten = hashes.filter((one) => !lines.includes(one)).length;
  if (unwritten > 0) problems.push(`${unwritten} lines are missing from the file`);
  if (stored.some((one) => purged.has(one))) problems.push('a purged torrent is back');
  return { status, kept: kept.size, lost: missing(kept, whole), problems, broken };
}

const missing = (wanted, found, present = new Set(found)) => [...wanted].filter((one) => !present.has(one)).length;
const midway = async (writer, commits, first = 1 + random(5)) => {
  await writer.until(() => commits() >= first);
  await sleep(random(400));
};
/** The store is open once its holder listens. */
const opened = (work, folder) => work.until(() => existsSync(join(folder, 'weir.sock')));

const SCENES = {
  inserts: (round) => cutWriter(round, { wait: midway }),
  merges: (round) => cutWriter(round, { merges: true, wait: midway }),
  exit(round, batches = 1 + random(4)) {
    const closing = (writer, commits) => writer.until(() => commits() === batches).then(() => sleep(random(600)));
    return cutWriter(round, { batches, merges: true, wait: random(2) ? closing : (writer) => writer.ended });
  },
  async purge() {
    const doomed = [...committed.embedded].filter(() => random(20) === 0);
    writeFileSync(join(scratch, 'doomed.txt'), doomed.join('\n'));
    for (const one of doomed) committed.embedded.delete(one);
    const purge = () => launch(weir, 'purge', join(scratch, 'doomed.txt'), '--data', data);
    const first = purge();
    await opened(first, data);
    await (random(4) ? Promise.race([first.ended, sleep(random(2500))]) : first.ended);
    const status = await cut(first);
    // A purge that was cut short is run again, as its message asks.
    if (status === null && (await purge().ended) !== 0) throw new Error('the purge can not be finished');
    for (const one of doomed) purged.add(one);
    const { problems, broken, whole, stored } = await inspect(data);
    if (stored.some((one) => purged.has(one))) problems.push('a purged torrent is back');
    return { status, kept: committed.embedded.size, lost: missing(committed.embedded, whole), problems, broken };
  },
  async migration() {
    const [saved, folder] = [join(disk.path, 'saved'), join(disk.path, 'format-1')];
    for (const old of [saved, folder]) rmSync(old, { recursive: true, force: true });
    mkdirSync(saved);
    execFileSync('tar', ['--no-same-owner', '-xzf', here('../format-1/saved.tar.gz'), '-C', saved]);
    renameSync(join(saved, 'data'), folder);
    disk.sync();
    const opening = launch(weir, 'sql', 'SELECT 1', '--data', folder);
    await opened(opening, folder);
    await Promise.race([opening.ended, sleep(random(4000))]);
    const status = await cut(opening);
    const { problems, broken, views } = await inspect(folder);
    const expected = corrected(
      withUnknowns(JSON.parse(readFileSync(join(saved, 'answers/expected.json'), 'utf8')).data),
    );
    const lost = Object.keys(expected).filter((view) => !isDeepStrictEqual(views[view], expected[view])).length;
    return { status, kept: expected.torrents.length, lost, problems, broken };
  },
  async server(round) {
    await server.start();
    return cutWriter(round, { merges: true, url: server.url, wait: midway });
  },
};

const chosen = process.argv.length > 4 ? process.argv.slice(4) : Object.keys(SCENES);
try {
  for (let round = 0; round < cuts; round++) {
    const during = chosen[round % chosen.length];
    console.log(JSON.stringify({ round, during, ...(await SCENES[during](round)) }));
  }
} finally {
  await server.stop();
  if (!process.env.WEIR_KEEP_DISK) {
    disk.unmount();
    rmSync(scratch, { recursive: true });
  }
}
