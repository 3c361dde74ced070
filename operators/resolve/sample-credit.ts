import type { Clock } from '../../base/clock.js';
import { RecentKeys } from '../../base/recent-keys.js';
import { hostKey } from '../../protocols/dht/contact.js';
import type { Endpoint } from '../../protocols/endpoint.js';

/** A node starts with the dials of this many average torrents. Nine in ten honest nodes deliver within that. */
const FIRST_CREDIT = 2.3;
/** Each torrent earns the dials of this many more. */
const CREDIT_PER_TORRENT = 5;
/** Where nearly every dial works, a few dead peers in a row still prove nothing. */
const LEAST_DIALS_PER_TORRENT = 4;
/** The yield starts as if this many dials had been made, and then follows about this many of the latest. */
const [ASSUMED_YIELD, ASSUMED_DIALS, YIELD_SPAN] = [0.1, 100, 2000];
const [MAX_NODES, REMEMBERED_MS] = [20_000, 30 * 60_000];

interface Account {
  dials: number;
  /** Those of the dials that have not ended. */
  open: number;
  torrents: number;
  /** Dials that wait for an open one to earn more credit. */
  waiting: (() => void)[];
}

/**
 * Limits the dials that are made on the word of a node that gave a sample. Some nodes invent hashes and peers, and
 * others hold only stale ones. No question tells them from the rest, as a liar can answer any other query truly. So a
 * node earns credit only with what can't be faked: metadata that matches one of its hashes.
 */
export class SampleCredit {
  private readonly accounts = new RecentKeys<Account>(MAX_NODES, REMEMBERED_MS);
  /** Torrents for each dial, among nodes that have already delivered, so that liars don't lower the standard. */
  private yield = ASSUMED_YIELD;
  private measuredDials = ASSUMED_DIALS;

  constructor(private readonly clock: Clock) {}

  /** Runs `dial` once the node has credit for it, and gives its outcome. Gives nothing if the credit has run out. */
  async spend<Failure extends string>(
    node: Endpoint,
    signal: AbortSignal,
    dial: () => Promise<Buffer | Failure>,
  ): Promise<Buffer | Failure | undefined> {
    const account = this.accountOf(node);
    while (account.dials >= this.limitOf(account) && account.open > 0) {
      await new Promise<void>((resolve) => account.waiting.push(resolve));
    }
    if (account.dials >= this.limitOf(account) || signal.aborted) return undefined;
    const isProven = account.torrents > 0;
    account.dials++;
    account.open++;
    try {
      const outcome = await dial();
      const hasDelivered = typeof outcome !== 'string';
      if (hasDelivered) account.torrents++;
      // A dial that was called off says nothing about the node.
      if (!hasDelivered && signal.aborted) account.dials--;
      else if (isProven) this.measure(hasDelivered);
      return outcome;
    } finally {
      account.open--;
      for (const wake of account.waiting.splice(0)) wake();
    }
  }

  private accountOf(node: Endpoint): Account {
    const [key, now] = [hostKey(node), this.clock.now()];
    let account = this.accounts.get(key, now);
    if (!account) this.accounts.set(key, (account = { dials: 0, open: 0, torrents: 0, waiting: [] }), now);
    return account;
  }

  private limitOf({ torrents }: Account): number {
    return (FIRST_CREDIT + CREDIT_PER_TORRENT * torrents) * Math.max(1 / this.yield, LEAST_DIALS_PER_TORRENT);
  }

  private measure(hasDelivered: boolean): void {
    this.yield += (Number(hasDelivered) - this.yield) / Math.min(++this.measuredDials, YIELD_SPAN);
  }
}
