import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError } from '../../../base/errors.js';
import type { Statement } from '../connection.js';
import type { ServerAddress } from '../server/address.js';
import type { Settings } from '../server/http.js';
import { checkCoverage, type Layout } from './layout.js';
import { Member, type ClusterOptions } from './member.js';

/** For how long what is known of the servers is trusted. */
const FRESH_MS = 5000;
/** A host that is switched off refuses nothing, so it is not waited for long once each shard has answered. */
const GRACE_MS = 2000;

const FRONT_SETTINGS = {
  // An insert ends when every replica has its rows, since a source commits on that.
  distributed_foreground_insert: 1,
  // It would write to only one replica.
  parallel_distributed_insert_select: 0,
  skip_unavailable_shards: 0,
  prefer_global_in_and_join: 0,
  // Where a LIMIT is met by the asked server's own shard, ClickHouse 26.7 leaves another shard's answer unread, and
  // the next query finds that connection broken.
  prefer_localhost_replica: 0,
  // A slow replica must not be replaced by one that reads are steered away from.
  use_hedged_requests: 0,
};

/** A cluster's servers, and which of them can be used just now. */
export class Members {
  readonly all: readonly Member[];
  private surveying: Promise<void> | undefined;
  private surveyed = -Infinity;

  constructor(
    addresses: readonly ServerAddress[],
    private readonly options: ClusterOptions,
  ) {
    this.all = addresses.map((address) => new Member(address, options, (statement) => this.settingsOf(statement)));
  }

  get layout(): Layout | undefined {
    return this.all.find(({ layout }) => layout)?.layout;
  }

  /** Whether all servers have had their tables. */
  get isFounded(): boolean {
    return this.all.some(({ state }) => state === 'member' || state === 'ready');
  }

  /** The servers of each shard, as far as they have answered. */
  get shards(): Member[][] {
    return (this.layout?.replicas ?? []).map((_, index) =>
      this.all.filter(({ layout }) => layout?.shard === index + 1),
    );
  }

  /** Looks at every server, and upgrades those that have come back. */
  survey(): Promise<void> {
    return (this.surveying ??= this.lookAndPrepare().finally(() => (this.surveying = undefined)));
  }

  /** Those of `among` that are ready, in a random order so that they share the work. Throws if there is none. */
  async forReading(among: () => readonly Member[] = () => this.all): Promise<Member[]> {
    const ready = (): Member[] => among().filter(isReady);
    if (ready().length === 0) await this.survey();
    // A server that this finds unfit says why when it is needed.
    else if (this.isStale) this.survey().catch(() => undefined);
    const found = ready();
    if (found.length === 0) throw this.outage('no server of a shard can be read');
    const start = Math.floor(Math.random() * found.length);
    return [...found.slice(start), ...found.slice(0, start)];
  }

  /** The servers that a change must be made on. With Keeper, one of each shard passes it on. */
  async forWriting(): Promise<readonly Member[]> {
    const needed = (): (Member | undefined)[] =>
      this.layout?.usesKeeper ? this.shards.map((replicas) => replicas.find(isReady)) : [...this.all];
    if (this.isStale || !needed().every(isReady)) await this.survey();
    const members = needed();
    if (!members.every(isReady)) throw this.outage('a write needs every server of the cluster');
    return members as Member[];
  }

  /** The first problem is the one to mend first. */
  outage(consequence: string): UnavailableError {
    const problems = this.all.filter((member) => !isReady(member)).map(({ problem }) => problem);
    return new UnavailableError(`${consequence}: ${problems.join('; ')}`);
  }

  /** Creates a new store's tables. It is safe to repeat, and several processes may do it at once. */
  async createTables(): Promise<void> {
    if (this.all.some(({ state }) => state === 'away')) throw this.outage('a new store needs every server');
    await allEnded(this.all.map((member) => member.join()));
    await allEnded(this.all.map((member) => member.migrate()));
  }

  private get isStale(): boolean {
    return performance.now() - this.surveyed > FRESH_MS;
  }

  private async lookAndPrepare(): Promise<void> {
    await this.look();
    const layouts = this.all.flatMap(({ address, layout }) => (layout ? [[address.origin, layout] as const] : []));
    checkCoverage(new Map(layouts), this.all.length, this.options.name);
    const due = this.isFounded ? this.all.filter(({ state }) => state === 'member' || state === 'joining') : [];
    await allEnded(due.map((member) => member.prepare()));
    this.surveyed = performance.now();
  }

  private async look(): Promise<void> {
    const hasAnswered = ({ state }: Member): boolean => state === 'member' || state === 'ready';
    const looks = this.all.map((member) => member.look());
    const enough = looks.map(async (look) => {
      await look;
      if (this.isFounded && this.shards.every((replicas) => replicas.some(hasAnswered)))
        return sleep(GRACE_MS, undefined, { ref: false });
      return Promise.all(looks);
    });
    await Promise.race([Promise.all(looks), ...enough]);
  }

  private settingsOf({ colocated }: Statement): Settings {
    // A join or a subquery sees all shards, unless it is known to need only its own.
    return { ...FRONT_SETTINGS, distributed_product_mode: colocated ? 'local' : 'allow', ...this.steering() };
  }

  /** A server that comes back may have old tables, so reads keep to a replica number that is ready in every shard. */
  private steering(): Settings {
    if (this.all.every(isReady)) return {};
    const ready = this.shards.map((replicas) => replicas.filter(isReady).map(({ layout }) => layout?.replica ?? 0));
    const replica = ready[0]?.find((number) => ready.every((numbers) => numbers.includes(number)));
    if (!replica) return {};
    return { load_balancing: 'first_or_random', load_balancing_first_offset: replica - 1 };
  }
}

export const isReady = (member: Member | undefined): boolean => member?.state === 'ready';

/** As `Promise.all`, but a failure leaves no work running behind the next try. */
export async function allEnded<Result>(work: readonly Promise<Result>[]): Promise<Result[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
