import type { Alert, Stage } from '../../engine/stage.js';
import type { PeerFailure } from '../../protocols/peer/failure.js';

/** Most hashes fail on a healthy network too, so a stall takes both many failures in a row and some time. */
const [STALL_FAILURES, STALL_MS] = [30, 60_000];
const REPEAT_MS = 600_000;

const FILTERED = 'Something on the way, such as a firewall or the provider, may be cutting BitTorrent connections.';
const FAKE = 'The hashes probably come from nodes that announce torrents they do not have.';

const LIKELY_CAUSES: Record<PeerFailure, string> = {
  'no peers':
    'Lookups find nobody: check that UDP gets out and that the bootstrap nodes answer. On a private network, set allow_private.',
  'poor sample': `The peers that sampled nodes name deliver nothing. ${FILTERED}`,
  unreachable: "There is no route to the peers: check the network, and that host is one of this machine's addresses.",
  'peer busy': 'Nearly all hashes lead to the same few addresses, which answer slowly.',
  'timed out': "A firewall may be dropping outgoing connections, or the router's table is full: lower flows.",
  refused: 'A firewall may be rejecting outgoing connections.',
  'hung up': FILTERED,
  'bad reply': FILTERED,
  'no metadata': FAKE,
  'too large': 'Raise max_size.',
  'bad hash': FAKE,
  'out of sockets': 'Raise the limit on open files (ulimit -n), or lower connections.',
};

/** Says so when fetches only fail, and what the commonest failure points to. */
export class StallWatch {
  private readonly failures = new Map<PeerFailure, number>();
  private total = 0;
  private since = 0;
  private failedAt = 0;
  private nextWarning = 0;

  constructor(private readonly stage: Stage) {
    stage.alerts.set('no peer delivers', () => this.alert());
  }

  succeeded(): void {
    this.failures.clear();
    this.total = 0;
  }

  failed(failure: PeerFailure): void {
    const now = this.stage.run.clock.now();
    if (this.total++ === 0) this.since = now;
    this.failedAt = now;
    this.failures.set(failure, (this.failures.get(failure) ?? 0) + 1);
    const alert = now >= this.nextWarning && this.alert();
    if (!alert) return;
    this.nextWarning = now + REPEAT_MS;
    this.stage.warn(`${alert.problem}. ${alert.remedy}`);
  }

  private alert(): Alert | undefined {
    const { total, since, failedAt } = this;
    if (total < STALL_FAILURES || failedAt < since + STALL_MS) return undefined;
    const [commonest, count] = [...this.failures].reduce((most, entry) => (entry[1] > most[1] ? entry : most));
    const seconds = Math.round((failedAt - since) / 1000);
    return {
      problem: `no peer has delivered for ${seconds} s, and ${count} of ${total} hashes failed with "${commonest}"`,
      remedy: LIKELY_CAUSES[commonest],
    };
  }
}
