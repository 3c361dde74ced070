import { randomInt } from 'node:crypto';
import pLimit from 'p-limit';
import { sleep, type Clock } from '../../base/clock.js';
import { familyOf, formatEndpoint, type Family } from '../endpoint.js';
import type { Budget } from './budget.js';
import type { Contact } from './contact.js';
import type { Health } from './health.js';
import type { LocalNode, LocalNodes } from './local-nodes.js';
import type { Navigator } from './navigator.js';
import { randomId, randomIdNear } from './node-id.js';
import { RecentKeys } from '../../base/recent-keys.js';
import { GOOD_FOR_MS, standingOf, type Entry } from './routing-table.js';
import type { Rpc } from './rpc.js';

const [OPENING_LOOKUPS, LOOKUPS_AT_ONCE, LOOKUP_EVERY_MS] = [8, 4, 15_000];
const [FIRST_RETRY_MS, LAST_RETRY_MS] = [1000, 30_000];
const DEEPEST_BUCKET = 24;
/** Each round meets one new contact, and checks on one old one for every so many tables. */
const [ROUND_MS, TABLES_PER_CHECK, MAX_VISITS] = [200, 32, 64];
/** While flows are short, the replies to samples fill the tables anyway, so the search for nodes is this much slower. */
const SLOWDOWN = 8;
const MAX_STRANGERS = 256;
const [VISIT_PERIOD_MS, MAX_VISITED] = [45_000, 10_000];
/** Early enough that a live contact never turns questionable. */
const CHECK_AFTER_MS = GOOD_FOR_MS - 3 * 60_000;

export interface UpkeepParts {
  nodes: LocalNodes;
  navigator: Navigator;
  rpc: Rpc;
  budget: Budget;
  health: Health;
  clock: Clock;
  /** Nodes that answer nobody gain nothing from being known. */
  readOnly: boolean;
}

/** Joins the network, makes our nodes known, and keeps their tables full and true. */
export class Upkeep {
  /** Nodes that a routing table would add. They must answer a query of ours first, since a query's sender can be forged. */
  private readonly strangers = new Map<string, Contact>();
  private readonly visited = new RecentKeys<true>(MAX_VISITED, VISIT_PERIOD_MS);
  private readonly joined = new Set<Family>();
  private visits = 0;

  constructor(private readonly parts: UpkeepParts) {}

  /** For a node that a reply has named, or that has queried `node`. */
  consider(contact: Contact, node?: LocalNode): void {
    if (this.strangers.size === MAX_STRANGERS) return;
    const { table } = node ?? this.parts.nodes.nearest(familyOf(contact.address), contact.id);
    if (table.wouldAdd(contact.id)) this.strangers.set(formatEndpoint(contact), contact);
  }

  /** For when IDs have changed. */
  rejoin(family: Family): void {
    this.joined.delete(family);
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([this.visit(signal), ...this.parts.nodes.families.map((family) => this.roam(family, signal))]);
  }

  private async roam(family: Family, signal: AbortSignal): Promise<void> {
    const { nodes, navigator, clock, readOnly } = this.parts;
    const lookUp = (target: Buffer, joiner?: LocalNode): Promise<void> =>
      navigator.walk(family, { question: { method: 'find_node', target }, purpose: 'upkeep', signal, joiner });
    const join = (node: LocalNode): Promise<void> => lookUp(node.table.id, node);
    const anyNode = (): LocalNode => nodes.active(family)[randomInt(nodes.active(family).length)] as LocalNode;
    const limit = pLimit(LOOKUPS_AT_ONCE);
    for (let retryMs = FIRST_RETRY_MS, round = 0; !signal.aborted;) {
      if (!nodes.hasGoodContact(family, clock.now())) {
        this.joined.delete(family);
        await join(anyNode());
        if (nodes.hasGoodContact(family, clock.now())) continue;
        await sleep(clock, retryMs, signal);
        retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
        continue;
      }
      retryMs = FIRST_RETRY_MS;
      if (!this.joined.has(family) && !readOnly) {
        this.joined.add(family);
        await limit.map(nodes.active(family), join);
        await limit.map(Array.from({ length: OPENING_LOOKUPS }, randomId), (target) => lookUp(target));
      }
      await sleep(clock, LOOKUP_EVERY_MS, signal);
      if (!this.isTurnToSeek(++round)) continue;
      // Any depth, so that this both refreshes near buckets and meets nodes all over the key space.
      await lookUp(randomIdNear(anyNode().table.id, randomInt(2) * randomInt(DEEPEST_BUCKET + 1)));
    }
  }

  private async visit(signal: AbortSignal): Promise<void> {
    const { nodes, clock } = this.parts;
    for (let turn = 0, round = 0; !signal.aborted; round++) {
      await sleep(clock, ROUND_MS, signal);
      this.restOrWake();
      const active = nodes.families.flatMap((family) => nodes.active(family));
      const now = clock.now();
      const isDue = (entry: Entry): boolean =>
        standingOf(entry, now) !== 'bad' && (entry.failures > 0 || now - entry.seenAt > CHECK_AFTER_MS);
      for (let checks = 0; checks < active.length / TABLES_PER_CHECK; checks++) {
        const { table } = active[turn++ % active.length] as LocalNode;
        table.entries().some((entry) => isDue(entry) && this.greet(entry, signal));
      }
      if (!this.isTurnToSeek(round)) continue;
      for (const [key, stranger] of this.strangers) {
        this.strangers.delete(key);
        const isMissing = nodes.active(familyOf(stranger.address)).some((node) => node.table.wouldAdd(stranger.id));
        if (isMissing && this.greet(stranger, signal)) break;
      }
    }
  }

  private isTurnToSeek(round: number): boolean {
    const { budget } = this.parts;
    return round % SLOWDOWN === 0 || budget.flowsInUse === 0 || budget.hasSpareCapacity;
  }

  /** With no forwarded port, one table serves lookups as well as many, and one node is enough to notice a port opening. */
  private restOrWake(): void {
    const { nodes, health, budget } = this.parts;
    // In a small private network no asker is a stranger, and no flow needs saving.
    const isShutIn = health.reachability === 'no' && budget.flowsInUse > 0;
    if (nodes.onlyFirstIsActive && !isShutIn) this.joined.clear();
    nodes.onlyFirstIsActive = isShutIn;
  }

  /** A find_node proves a node alive as a ping does, and names more nodes. False if it was not sent. */
  private greet(contact: Contact, signal: AbortSignal): boolean {
    const { nodes, rpc, clock } = this.parts;
    const key = formatEndpoint(contact);
    if (this.visits === MAX_VISITS || this.visited.get(key, clock.now()) || !rpc.mayAsk(contact)) return false;
    this.visited.set(key, true, clock.now());
    this.visits++;
    const target = nodes.nearest(familyOf(contact.address), contact.id).table.id;
    void rpc.ask(contact, { method: 'find_node', target }, { purpose: 'upkeep', signal }).then(() => this.visits--);
    return true;
  }
}
