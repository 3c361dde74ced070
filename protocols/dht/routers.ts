import { lookup } from 'node:dns/promises';
import { sleep, type Clock } from '../../base/clock.js';
import { familyOf, formatEndpoint, scopeOf, type Endpoint, type Family } from '../endpoint.js';

const DNS_WAIT_MS = 3000;
const DNS_FRESH_MS = 30_000;
const ROUTERS_PER_LOOKUP = 8;

interface Router {
  given: Endpoint;
  records: Endpoint[];
  /** Why its name has no address, if it has none. */
  trouble: string;
  isResolving: boolean;
}

/** The bootstrap nodes, with every DNS record of their names. */
export class Routers {
  private readonly routers: Router[];
  private refreshed: { at: number; done: Promise<unknown> } | undefined;

  constructor(
    given: readonly Endpoint[],
    private readonly families: readonly Family[],
    private readonly allowPrivate: boolean,
    private readonly clock: Clock,
  ) {
    this.routers = given.map((given) => ({ given, records: [], trouble: 'DNS does not answer', isResolving: false }));
  }

  get isEmpty(): boolean {
    return this.routers.length === 0;
  }

  /** A few of them, at random. */
  async pick(family: Family, signal: AbortSignal): Promise<Endpoint[]> {
    const now = this.clock.now();
    if (!this.refreshed || Math.abs(now - this.refreshed.at) > DNS_FRESH_MS) {
      this.refreshed = { at: now, done: this.refresh(signal) };
    }
    await this.refreshed.done;
    return this.routers
      .flatMap(({ records }) => records.filter(({ address }) => familyOf(address) === family))
      .map((record) => ({ record, order: Math.random() }))
      .sort((a, b) => a.order - b.order)
      .slice(0, ROUTERS_PER_LOOKUP)
      .map(({ record }) => record);
  }

  /** For each one, what keeps it from being asked, if anything does. */
  obstacles(): { router: string; obstacle: string | undefined }[] {
    return this.routers.map(({ given, records, trouble }) => {
      const obstacles = records.map((record) => this.obstacleTo(record));
      const obstacle = obstacles.includes(undefined) ? undefined : (obstacles[0] ?? trouble);
      return { router: formatEndpoint(given), obstacle };
    });
  }

  private obstacleTo({ address, port }: Endpoint): string | undefined {
    const scope = scopeOf(address);
    if (scope === 'reserved' || port < 2) return 'a reserved address or port';
    if (scope === 'private' && !this.allowPrivate) return 'a private address, which needs allow_private';
    return this.families.includes(familyOf(address)) ? undefined : `IPv${familyOf(address)}, which \`host\` rules out`;
  }

  /** One slow name holds the others up only briefly. Its records count from when they arrive. */
  private async refresh(signal: AbortSignal): Promise<void> {
    const waiting = new AbortController();
    const stop = (): void => waiting.abort();
    signal.addEventListener('abort', stop);
    void Promise.all(this.routers.map((router) => this.resolve(router))).then(stop);
    await sleep(this.clock, DNS_WAIT_MS, waiting.signal);
    signal.removeEventListener('abort', stop);
  }

  private async resolve(router: Router): Promise<void> {
    if (router.isResolving) return;
    router.isResolving = true;
    try {
      const records = await lookup(router.given.address, { all: true });
      router.records = records.map(({ address }) => ({ address, port: router.given.port }));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      router.trouble = code === 'ENOTFOUND' ? 'DNS knows no such name' : `DNS failed with ${code}`;
    }
    router.isResolving = false;
  }
}
