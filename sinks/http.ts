import { createHash } from 'node:crypto';
import { z } from 'zod';
import { causeOf, RejectedError, WeirError } from '../base/errors.js';
import { stringifyJson } from '../base/json.js';
import { duration } from '../base/quantities.js';
import { defineSink, type OptionProblem } from '../engine/component.js';
import { checkExpressions } from '../engine/expression/text-template.js';
import { keepAddresses } from '../engine/keep-addresses.js';
import type { Incoming } from '../engine/known-fields.js';
import type { Stage } from '../engine/stage.js';
import { eventKinds, toBareJson, type WeirEvent } from '../events/index.js';
import { headersOption } from '../protocols/web/headers.js';
import { checkWebOptions, targetOf, webUrl } from '../services/web-options.js';
import { BodyTemplate, JSON_TYPE } from './http/template.js';

/** A refused batch is halved to find the event at fault. A server that takes nothing would get twice as many requests as events. */
const MOST_FRUITLESS_SPLITS = 100;

const options = {
  url: webUrl.describe('Where to send. Messages show only its host'),
  method: z.enum(['POST', 'PUT', 'PATCH']).default('POST').describe("The request's method"),
  headers: headersOption.describe(
    'A map, or lines of "Name: value". Take secrets from ${env.NAME}; none is ever shown',
  ),
  format: z.enum(['json', 'jsonl']).optional().describe('A batch as a JSON array, the default, or as JSON Lines'),
  body: z
    .union([z.string(), z.record(z.string(), z.unknown()), z.array(z.unknown())], 'expected text, a map or a list')
    // Some services want their token in the body.
    .meta({ writeOnly: true })
    .optional()
    .describe('In place of batches, a request for each event: a map or text in which {{ expression }} is filled in'),
  timeout: duration.prefault('30s').describe('Time for one request'),
  keep_addresses: keepAddresses,
};
type Options = z.output<z.ZodObject<typeof options>>;

/** By stage, since a writer is opened anew after each outage. */
const hasBeenAccepted = new WeakSet<Stage>();

export const httpSink = defineSink({
  name: 'http',
  summary: 'Posts events to a URL: in batches as JSON, or one by one in a body of your own.',
  delivery:
    'Accepted with a 2xx status before the source commits. After a crash or a lost answer a request may be repeated. ' +
    'An outage is waited out, and an event that the server refuses goes to the dead letters.',
  takes: eventKinds,
  options,
  example: { url: 'https://example.com/hook', body: { text: 'New: {{ name | slack }}' } },
  check(options, incoming) {
    const problems = checkWebOptions(options);
    return problems.length > 0 || options.body === undefined ? problems : checkBody(options, incoming);
  },
  reads: (options) =>
    options.body === undefined ? [] : templateOf(options).expressions.flatMap(({ neededFields }) => neededFields),
  writesSingly: ({ body }) => body !== undefined,
  async open(options, stage) {
    const { Hook } = await import('./http/hook.js');
    const hook = new Hook(targetOf(options), options, stage);
    const { contentType, encode } = encodingOf(options);
    let splits = 0;
    return {
      async write(events) {
        const body = encode(events);
        // With the time in it, two events that fill a template alike still differ.
        const key = createHash('sha256').update(`${events[0]?.time} ${body}`).digest('hex').slice(0, 32);
        try {
          await hook.send(body, { 'user-agent': 'Weir', 'content-type': contentType, 'idempotency-key': key });
          hasBeenAccepted.add(stage);
        } catch (error) {
          const isFruitless = error instanceof RejectedError && events.length > 1 && !hasBeenAccepted.has(stage);
          if (!isFruitless || ++splits < MOST_FRUITLESS_SPLITS) throw error;
          const advice = 'If it takes one event at a time, give a "body"; batch_rows: 1 sets each refused one aside';
          throw new WeirError(`${stage.id}: every request was refused: ${error.message}. ${advice}`);
        }
      },
      close: () => hook.close(),
    };
  },
});

function templateOf(options: Options): BodyTemplate {
  return new BodyTemplate(options.body, targetOf(options).headers['content-type']);
}

function checkBody(options: Options, incoming: Incoming): OptionProblem[] {
  const path = ['body'];
  if (options.format) return [{ path: ['format'], message: 'it is for batches, and a "body" is sent for each event' }];
  try {
    const { expressions } = templateOf(options);
    return checkExpressions('http', expressions, { incoming, path, keepsAddresses: options.keep_addresses });
  } catch (error) {
    return [{ path, message: causeOf(error) }];
  }
}

function encodingOf(options: Options): { contentType: string; encode: (events: readonly WeirEvent[]) => string } {
  if (options.body !== undefined) {
    const { contentType, render } = templateOf(options);
    return { contentType, encode: (events) => events.map(render).join('') };
  }
  const jsonOf = (event: WeirEvent): string => stringifyJson(toBareJson(event, options.keep_addresses));
  return options.format === 'jsonl'
    ? { contentType: 'application/x-ndjson', encode: (events) => `${events.map(jsonOf).join('\n')}\n` }
    : { contentType: JSON_TYPE, encode: (events) => `[${events.map(jsonOf).join(',')}]` };
}
