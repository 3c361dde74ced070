import { causeOf, WeirError } from '../base/errors.js';
import type { Stage } from '../engine/stage.js';
import { Dht, type DhtSettings } from '../protocols/dht/dht.js';
import { BindError, bindSockets } from '../protocols/dht/sockets.js';
import { UNWATCHED } from '../protocols/dht/wire.js';
import { formatEndpoint, parseEndpoint } from '../protocols/endpoint.js';
import { defaultSamplesPerSecond, showLimits, type Backlog } from './dht-limits.js';
import type { NetworkOptions, NodeOptions } from './dht-options.js';
import { watchForStalls } from './dht-stalls.js';

type Options = NetworkOptions & Omit<NodeOptions, 'packets_per_address'>;
type Parts = Pick<DhtSettings, 'budget' | 'memory' | 'embargoes'> &
  Partial<Pick<DhtSettings, 'wire'>> & { backlog(): Backlog | undefined };

const BIND_ADVICE: Record<string, string> = {
  EADDRINUSE: 'Is a BitTorrent client or another Weir running? Set `port` to a free range, or to 0 for any.',
  EADDRNOTAVAIL: "`host` must be one of this machine's addresses.",
  EACCES: 'Set `port` to 1024 or more.',
  EMFILE: 'Run fewer `nodes`, or raise the limit on open files.',
};

/** Opens the nodes that a component's options describe. Their stalls are explained in that component's log. */
export async function startNodes(stage: Stage, options: Options, parts: Parts): Promise<Dht> {
  const sockets = await bindSockets(options.host, options.port, options.nodes).catch((error: unknown) => {
    if (!(error instanceof BindError)) throw error;
    const advice = BIND_ADVICE[error.cause.code ?? ''] ?? '';
    const problem = `can't listen on UDP ${formatEndpoint(error.endpoint)}: ${causeOf(error.cause)}`;
    throw new WeirError(`${stage.id}: ${problem}. ${advice}`.trim());
  });
  const samplesPerSecond = (): number =>
    options.samples_per_second ?? defaultSamplesPerSecond(options.flows, parts.backlog() !== undefined);
  const dht = new Dht(sockets, {
    bootstrap: options.bootstrap.flatMap((router) => parseEndpoint(router) ?? []),
    ids: options.ids,
    allowPrivate: options.allow_private,
    readOnly: options.read_only,
    samplesPerSecond: options.samples_per_second === 0 ? undefined : samplesPerSecond,
    clock: stage.run.clock,
    wire: UNWATCHED,
    ...parts,
    backlog: () => parts.backlog()?.fullness ?? 0,
  });
  watchForStalls(dht, stage);
  showLimits(dht, stage, () => parts.backlog());
  return dht;
}
