import { once } from 'node:events';
import { z } from 'zod';
import { byteSize } from '../base/quantities.js';
import { secret } from '../base/secret.js';
import { defineSource } from '../engine/component.js';
import type { Service } from '../engine/run.js';
import { timeOptions } from '../events/read-back.js';
import { isLoopback } from '../protocols/web/credentials.js';
import type { listen } from '../protocols/web/listen.js';

const MAX_BODY_BYTES = 64 * 2 ** 20;
const SHORTEST_TOKEN = 8;

const options = {
  port: z.int().min(0).max(65_535).describe('The port to listen on. With 0, a free one, which the log names'),
  host: z.string().default('127.0.0.1').describe('The address to listen on. Any but loopback needs a token'),
  token: secret(z.string().min(SHORTEST_TOKEN, `expected at least ${SHORTEST_TOKEN} characters`))
    .optional()
    .describe(
      'Each request must bring it: as a bearer token, as the password, or as ?apikey=. Take it from ${env.NAME}',
    ),
  max_body_size: byteSize
    .refine((bytes) => bytes >= 1 && bytes <= MAX_BODY_BYTES, 'expected 1B to 64MiB')
    .prefault('16MiB')
    .describe('A larger body, as sent or decompressed, gets 413. Up to 64MiB'),
  ...timeOptions,
};
export type WebhookOptions = z.output<z.ZodObject<typeof options>>;

const listener: Service<typeof listen> = {
  needs: { network: 'a port to listen on' },
  open: async () => (await import('../protocols/web/listen.js')).listen,
};

export const webhook = defineSource({
  name: 'webhook',
  summary: 'Gives a row for each JSON object that is posted to it.',
  delivery:
    'It answers 200 once the rows are stored, dropped on purpose or in the dead letters, and 429 when it cannot keep ' +
    'up. A sender that repeats a request without an answer may bring its rows twice.',
  gives: ['row'],
  options,
  example: { port: 8090 },
  check: ({ host, token }) =>
    isLoopback(host) || token ? [] : [{ path: ['host'], message: 'others could post here, so it needs a "token"' }],
  async run(options, outlet, stage) {
    outlet.needPromptCommits();
    const { Receiver } = await import('./webhook/receiver.js');
    const receiver = new Receiver(options, outlet, stage);
    const server = await (await stage.run.use(listener))(receiver.app.fetch, options.port, options.host);
    stage.info(`takes JSON at ${server.url}`);
    if (!outlet.signal.aborted) await once(outlet.signal, 'abort');
    await receiver.allAnswered();
    await server.close();
  },
});
