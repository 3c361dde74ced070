import { UnavailableError } from '../../../base/errors.js';
import { frontOf, listEntries, SERVERS_OWN } from '../../connection/cluster/front.js';
import type { Member } from '../../connection/cluster/member.js';
import { isReady } from '../../connection/cluster/members.js';
import { QueryError, quoteName, type Connection } from '../../connection/connection.js';
import { TABLES } from '../../schema/tables.js';
import { removePurged } from '../../torrents/purge.js';
import { refreshAll } from '../../torrents/totals.js';
import { storedShapes } from '../pieces.js';
import { gapsAmong } from '../replicas.js';
import { FROM_BACKUP, type Finding, type StoreCheck } from './finding.js';

/** A table has this before its name until it is whole. `Distributed` passes over a replica that lacks a table. */
const FILLING = '_filling_';
const NOT_COMPARED = ['_migrations', '_mended_parts'];
/** Rows of one table feed another, which may have been compared before it. */
const MOST_PASSES = 3;

/** Finds the servers that are away, empty, or without tables that their replicas have. */
export const checkServers: StoreCheck = async (connection, signal) => {
  if (!connection.cluster) return [];
  const { members } = connection.cluster;
  const findings: Finding[] = [];
  for (const member of members.all) {
    const { state, address, layout } = member;
    const shard = members.shards[(layout?.shard ?? 0) - 1] ?? [];
    const source = shard.find((other) => other !== member && isReady(other));
    const problem = `${address.origin} lacks all rows of shard ${layout?.shard}`;
    if (state === 'away') {
      findings.push({ problem: member.problem, advice: 'Start it, or put an empty server in its place.' });
    } else if (layout?.usesKeeper) {
      if (state === 'empty')
        findings.push({ problem, advice: 'Create its Replicated databases, and Keeper fills them.' });
    } else if (source) {
      const lacked = state === 'empty' ? [] : await lackedBy(member, source);
      const repair = (): Promise<string> =>
        fill(member, source, signal).then(() => `filled from ${source.address.origin}`);
      if (state === 'empty') findings.push({ problem, repair });
      else if (lacked.length > 0) findings.push({ problem: `${address.origin} lacks ${lacked.join(', ')}`, repair });
    } else if (state === 'empty') {
      findings.push({ problem, ...withoutReplica(member, shard, members.all.find(isReady), signal) });
    }
  }
  return findings;
};

/** A replica that is only away has the rows, and an empty shard beside it would give short answers. */
function withoutReplica(
  member: Member,
  shard: readonly Member[],
  model: Member | undefined,
  signal: AbortSignal,
): Omit<Finding, 'problem'> {
  const { replicas = [], shard: number = 0 } = member.layout ?? {};
  if (!model || shard.filter(({ state }) => state === 'empty').length !== replicas[number - 1])
    return { advice: 'Bring back another replica of its shard, to fill it from.' };
  const repair = (): Promise<string> => fill(member, model, signal).then(() => 'it has empty tables');
  return { advice: `No replica has them. ${FROM_BACKUP}`, repair };
}

async function lackedBy(member: Member, source: Member): Promise<string[]> {
  const namesOn = async ({ local, address }: Member): Promise<string[]> =>
    (await listEntries(local, [address.database])).map(({ name }) => name).filter((name) => !SERVERS_OWN.test(name));
  const present = await namesOn(member);
  return (await namesOn(source)).filter((name) => !present.includes(name));
}

/** Gives a server the tables and views that it lacks, with the rows if `source` is of its shard. It can be resumed. */
async function fill(member: Member, source: Member, signal: AbortSignal): Promise<void> {
  const { database } = member.address;
  const databases = [database, frontOf(database)];
  await member.createDatabases();
  const lacked = await lackedBy(member, source);
  const entries = await listEntries(source.local, databases);
  const shapes = (await storedShapes(source.local)).filter(({ name }) => lacked.includes(name));
  for (const shape of shapes) {
    const { statement = '' } = entries.find((entry) => entry.database === database && entry.name === shape.name) ?? {};
    const draft = { ...shape, name: FILLING + shape.name };
    const definition = statement.slice(statement.indexOf(' (`'));
    await member.local.execute({ sql: `CREATE TABLE IF NOT EXISTS ${quoteName(draft.name)}${definition}` });
    if (source.layout?.shard !== member.layout?.shard && shape.name !== '_migrations') continue;
    const replicas = [
      { server: source.local, shape },
      { server: member.local, shape: draft },
    ];
    // A draft from an earlier try may have rows that were removed since. The source must not get them back.
    for await (const gap of gapsAmong(replicas, signal)) if (gap.replica.shape === draft) await gap.fill();
  }
  const renames = shapes.map(({ name }) => `${quoteName(FILLING + name)} TO ${quoteName(name)}`);
  if (renames.length > 0) await member.local.execute({ sql: `RENAME TABLE ${renames.join(', ')}` });
  const present = await listEntries(member.local, databases);
  const rest = entries.filter(
    ({ database, name }) =>
      !SERVERS_OWN.test(name) && !present.some((one) => one.database === database && one.name === name),
  );
  await createInAnyOrder(
    member.local,
    rest.map(({ statement }) => statement),
  );
  await member.prepare();
  if (!isReady(member)) throw new UnavailableError(member.problem);
}

/** A view can be created only after what it reads, so those that fail are tried again behind the others. */
async function createInAnyOrder(server: Connection, statements: readonly string[]): Promise<void> {
  const failed: string[] = [];
  for (const sql of statements) {
    await server.execute({ sql }).catch((error: unknown) => {
      if (!(error instanceof QueryError) || failed.push(sql) === statements.length) throw error;
    });
  }
  if (failed.length > 0) await createInAnyOrder(server, failed);
}

/** Compares every row on the replicas of each shard. */
export const checkReplicas: StoreCheck = async (connection, signal) => {
  const { members } = connection.cluster ?? {};
  if (!members || members.layout?.usesKeeper) return [];
  const findings: Finding[] = [];
  for (const shard of members.shards) {
    const replicas = shard.filter(isReady);
    const lacks = await compare(replicas, signal, false);
    const repair = async (): Promise<string> => {
      for (let pass = 0; pass < MOST_PASSES && (await compare(replicas, signal, true)).length > 0;) pass++;
      // A replica that missed a purge has given its rows back, and one that lacked counts may have lowered totals.
      await removePurged(connection);
      if (lacks.some(({ table }) => TABLES.some(({ name, holds }) => name === table && holds === 'activity')))
        await refreshAll(connection);
      return 'its replicas have the same rows now';
    };
    const problems = replicas.flatMap((member) => {
      const own = lacks.filter((lack) => lack.member === member);
      const counts = own.map(({ table, rows }) => `${rows.toLocaleString('en')} of ${table}`).join(', ');
      return own.length > 0 ? `${member.address.origin} lacks rows that a replica has (${counts})` : [];
    });
    if (problems.length > 0) findings.push({ problem: problems.join('; '), repair });
  }
  return findings;
};

interface Lack {
  member: Member;
  table: string;
  rows: number;
}

async function compare(members: readonly Member[], signal: AbortSignal, fills: boolean): Promise<Lack[]> {
  if (members.length < 2) return [];
  const [first = [], ...others] = await Promise.all(members.map(({ local }) => storedShapes(local)));
  const shared = first.filter(
    ({ name }) =>
      !SERVERS_OWN.test(name) &&
      !NOT_COMPARED.includes(name) &&
      others.every((shapes) => shapes.some((other) => other.name === name)),
  );
  // In the order of writing, so that no row comes before those that it vouches for.
  const rank = ({ name }: { name: string }): number => TABLES.findIndex((table) => table.name === name);
  const lacks: Lack[] = [];
  for (const shape of shared.sort((a, b) => rank(a) - rank(b))) {
    const counts = new Map<Connection, number>();
    const replicas = members.map(({ local }) => ({ server: local, shape }));
    for await (const { replica, rows, fill } of gapsAmong(replicas, signal)) {
      counts.set(replica.server, (counts.get(replica.server) ?? 0) + rows);
      if (fills) await fill();
    }
    for (const member of members) lacks.push({ member, table: shape.name, rows: counts.get(member.local) ?? 0 });
  }
  return lacks.filter(({ rows }) => rows > 0);
}
