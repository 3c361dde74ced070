import { Observable } from 'rxjs';
import { defineOperator } from '../engine/component.js';
import { withHolds } from '../engine/flow.js';
import { checkResolveOptions, resolveOptions } from './resolve/options.js';
import { Resolver } from './resolve/resolver.js';

export const resolve = defineOperator({
  name: 'resolve',
  summary: 'Turns hashes into verified torrents, from a folder, from peers or from HTTP caches',
  delivery:
    "A hash at work holds its source's commit, and a stop leaves it uncommitted. A sighting that gives no torrent is dropped and counted; a link goes to the dead letters. Live hashes are shed under load, and lost on a stop.",
  takes: ['sighting', 'magnet', 'torrent'],
  gives: ['torrent'],
  options: resolveOptions,
  example: { via: ['peers'], connections: 100 },
  check: checkResolveOptions,
  create: (options, stage) =>
    withHolds(
      (input) =>
        new Observable((subscriber) => {
          const resolver = new Resolver(options, stage, (torrent) => subscriber.next(torrent));
          subscriber.add(() => resolver.close());
          return input.subscribe({
            next: (event) => resolver.accept(event),
            error: (error) => subscriber.error(error),
            complete: () => resolver.whenIdle(() => subscriber.complete()),
          });
        }),
    ),
});
