import { setImmediate } from 'node:timers/promises';
import type { Connection, Parameters } from '../connection/connection.js';
import { loadGraph, namesOf, type Graph } from './graph.js';
import { crawledSites } from './users.js';

const ROWS_A_SITE = 15;
const DAMPING = 0.85;
/** The rounds end when all ranks together move by less than this. That takes at most 90. */
const TOLERANCE = 1e-6;

/** A user's number, and the figures of their row. */
type Finding = [user: number, ...figures: number[]];

/** For the report: each site's highest ranks, with how many lists those users are on. */
export function pageRankRows(connection: Connection, signal?: AbortSignal): Promise<Parameters> {
  return rowsOfEachSite(connection, signal, async (graph) => {
    const ranks = await pageRanks(graph, signal);
    return highest(ranks).map((user) => [user, ranks[user]!, graph.size, listedBy(graph, user)]);
  });
}

/** For the report: each site's largest components, by their most listed user, with their size and the site's count. */
export function componentRows(connection: Connection, signal?: AbortSignal): Promise<Parameters> {
  return rowsOfEachSite(connection, signal, (graph) => {
    const { labels, count } = strongComponents(graph);
    const [sizes, leaders] = [new Uint32Array(count), new Uint32Array(count)];
    labels.forEach((label, user) => {
      if (sizes[label]!++ === 0 || listedBy(graph, user) > listedBy(graph, leaders[label]!)) leaders[label] = user;
    });
    return highest(sizes).map((label) => [leaders[label]!, sizes[label]!, graph.size, count]);
  });
}

async function rowsOfEachSite(
  connection: Connection,
  signal: AbortSignal | undefined,
  measure: (graph: Graph) => Finding[] | Promise<Finding[]>,
): Promise<Parameters> {
  const rows: unknown[][] = [];
  for (const { site } of await crawledSites(connection)) {
    const graph = await loadGraph(connection, site, signal);
    const findings = await measure(graph);
    const users = findings.map(([user]) => user);
    const names = await namesOf(connection, site, graph, users);
    findings.forEach(([, ...figures], at) => rows.push([site, names[at], ...figures]));
  }
  return { rows: JSON.stringify(rows) };
}

/** They add up to 1. A user who lists nobody passes their rank to all. */
export async function pageRanks({ size, starts, listers }: Graph, signal?: AbortSignal): Promise<Float64Array> {
  const listLengths = new Uint32Array(size);
  for (const user of listers) listLengths[user]!++;
  const [ranks, shares] = [new Float64Array(size).fill(1 / size), new Float64Array(size)];
  for (let moved = Infinity; moved >= TOLERANCE;) {
    let unshared = 0;
    for (let user = 0; user < size; user++) {
      if (listLengths[user] === 0) unshared += ranks[user]!;
      else shares[user] = ranks[user]! / listLengths[user]!;
    }
    moved = 0;
    for (let user = 0; user < size; user++) {
      let received = unshared / size;
      for (let at = starts[user]!; at < starts[user + 1]!; at++) received += shares[listers[at]!]!;
      const rank = (1 - DAMPING) / size + DAMPING * received;
      moved += Math.abs(rank - ranks[user]!);
      ranks[user] = rank;
    }
    // The web server shares its thread with a crawl.
    await setImmediate(undefined, { signal });
  }
  return ranks;
}

/**
 * Labels the groups in which a chain leads from everyone to everyone, from 0. This is Tarjan's algorithm, with its own
 * stack in place of recursion. It follows friendships backwards, which gives the same groups.
 */
export function strongComponents({ size, starts, listers }: Graph): { labels: Int32Array; count: number } {
  const labels = new Int32Array(size).fill(-1);
  /** The order of the first visits, from 1, and the earliest unlabelled user that each can reach. */
  const [visited, earliest] = [new Uint32Array(size), new Uint32Array(size)];
  const nextLister = starts.slice();
  const [trail, unlabelled]: [number[], number[]] = [[], []];
  let [visits, count] = [0, 0];
  const visit = (user: number): void => {
    visited[user] = earliest[user] = ++visits;
    trail.push(user);
    unlabelled.push(user);
  };
  for (let start = 0; start < size; start++) {
    if (!visited[start]) visit(start);
    for (let user = trail.at(-1); user !== undefined; user = trail.at(-1)) {
      if (nextLister[user]! < starts[user + 1]!) {
        const other = listers[nextLister[user]!++]!;
        if (!visited[other]) visit(other);
        else if (labels[other]! < 0) earliest[user] = Math.min(earliest[user]!, visited[other]);
        continue;
      }
      trail.pop();
      const before = trail.at(-1);
      if (before !== undefined) earliest[before] = Math.min(earliest[before]!, earliest[user]!);
      if (earliest[user] !== visited[user]) continue;
      while (labels[user]! < 0) labels[unlabelled.pop()!] = count;
      count++;
    }
  }
  return { labels, count };
}

const listedBy = ({ starts }: Graph, user: number): number => starts[user + 1]! - starts[user]!;

/** The places of the largest values, the largest first. */
function highest(values: Float64Array | Uint32Array): number[] {
  const best: number[] = [];
  values.forEach((value, place) => {
    if (best.length === ROWS_A_SITE && value <= values[best[ROWS_A_SITE - 1]!]!) return;
    best.push(place);
    best.sort((a, b) => values[b]! - values[a]!).splice(ROWS_A_SITE);
  });
  return best;
}
