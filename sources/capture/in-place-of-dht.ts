import { filter, Subject } from 'rxjs';
import type { Definition } from '../../engine/component.js';
import { withHolds } from '../../engine/flow.js';
import { UsageError } from '../../base/errors.js';
import type { Torrent } from '../../events/index.js';
import type { Plan, Step } from '../../engine/plan.js';
import { capture } from '../capture.js';
import { capturedTorrents } from './captured-torrents.js';

/** The options that `capture` and `dht` have in common. */
interface SharedOptions {
  traffic?: boolean;
  messages?: boolean;
  peer_key?: unknown;
}

/** A live pipeline with captures in place of its `dht` source, and `folder` for its `resolve` steps to look in. */
export function withCaptures(plan: Plan, options: object, folder: string | undefined): Plan {
  const live = plan.streams.filter(({ source }) => source?.definition.name === 'dht');
  if (live.length !== 1) {
    throw new UsageError(`--pipeline: ${plan.file} needs one "dht" source to replace, and has ${live.length}`);
  }
  const resolves = plan.streams.some(({ operators }) => operators.some(isResolve));
  if (folder !== undefined && !resolves) throw new UsageError(`--torrents: ${plan.file} has no "resolve" to use it`);

  // Torrents go round the operators that were written for sightings, and join the stream at `resolve`.
  const torrents = new Subject<Torrent>();
  const definition: Definition = {
    ...capture.definition,
    attach: (...given) =>
      capture.definition.attach(...given).pipe(
        withHolds(
          filter((event) => {
            if (event.type === 'torrent') torrents.next(event);
            return event.type !== 'torrent';
          }),
        ),
      ),
  };
  const { traffic, messages, peer_key } = live[0]?.source?.options as SharedOptions;
  const source: Step = { definition, options: { ...options, traffic, messages, peer_key, torrents: resolves } };
  const withTorrents = (step: Step): Step[] => [
    capturedTorrents(torrents),
    folder === undefined ? step : { ...step, options: { ...step.options, folder } },
  ];
  const streams = plan.streams.map((stream) => ({
    ...stream,
    source: live.includes(stream) ? source : stream.source,
    operators: stream.operators.flatMap((step) => (isResolve(step) ? withTorrents(step) : step)),
  }));
  return { ...plan, streams };
}

function isResolve({ definition }: Step): boolean {
  return definition.name === 'resolve';
}
