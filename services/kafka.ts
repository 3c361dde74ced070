import { readFile } from 'node:fs/promises';
import { createSecureContext, type ConnectionOptions } from 'node:tls';
import { z } from 'zod';
import type { OptionProblem } from '../engine/component.js';
import { causeOf, UnavailableError, WeirError } from '../base/errors.js';
import type { Stage } from '../engine/stage.js';
import type { Cluster } from '../protocols/kafka/client.js';
import { toFailure } from '../protocols/kafka/failure.js';
import { checkLogin, loginOf, loginOptions } from './kafka-login.js';

const isBroker = (text: string): boolean => {
  const port = Number(/^[\w.-]+:(\d+)$/.exec(text)?.[1]);
  return port > 0 && port < 2 ** 16;
};
const file = z.string().min(1).optional();

export const TOPIC_NAME = /^(?!\.\.?$)[\w.-]{1,249}$/;
export const TOPIC_FORM = 'up to 249 letters, digits, dots, hyphens and underscores';

/** What the Kafka source and sink share. */
export const kafkaOptions = {
  brokers: z
    .array(z.string().refine(isBroker, 'expected a name or IPv4 address with its port, such as localhost:9092'))
    .min(1)
    .max(256)
    .describe('Some brokers of the cluster, as host:port'),
  tls: z.boolean().default(false).describe('Connect with TLS. Any of the tls_ files implies it'),
  tls_ca: file.describe("PEM file of the authority that signed the brokers' certificates. Default: Node's list"),
  tls_cert: file.describe("PEM file of Weir's own certificate, where the brokers ask for one"),
  tls_key: file.describe("PEM file of that certificate's key"),
  ...loginOptions,
};
type KafkaOptions = z.output<z.ZodObject<typeof kafkaOptions>>;

const PAIRS = [
  ['username', 'password'],
  ['password', 'username'],
  ['token_url', 'username'],
  ['scope', 'token_url'],
  ['tls_cert', 'tls_key'],
  ['tls_key', 'tls_cert'],
] as const;

export function checkKafkaOptions(given: KafkaOptions): OptionProblem[] {
  const options = { ...given, password: given.password?.reveal() };
  const lone = PAIRS.filter(([one, other]) => options[one] && !options[other]);
  return [...lone.map(([one, other]) => ({ path: [one], message: `needs "${other}" as well` })), ...checkLogin(given)];
}

export async function clusterOf(options: KafkaOptions): Promise<Cluster> {
  return { brokers: options.brokers, tls: await tlsOf(options), sasl: loginOf(options) };
}

async function tlsOf({ tls, tls_ca, tls_cert, tls_key }: KafkaOptions): Promise<ConnectionOptions | undefined> {
  if (!tls && !tls_ca && !tls_cert) return undefined;
  const [ca, cert, key] = await Promise.all([tls_ca, tls_cert, tls_key].map(readPem));
  try {
    return { secureContext: createSecureContext({ ca, cert, key }) };
  } catch (error) {
    throw new WeirError(`can't use the certificate ${tls_cert} with the key ${tls_key}: ${causeOf(error)}`);
  }
}

async function readPem(path: string | undefined): Promise<string | undefined> {
  if (path === undefined) return undefined;
  const text = await readFile(path, 'utf8').catch((error: unknown) => {
    throw new WeirError(`can't read ${path}: ${causeOf(error)}`);
  });
  if (!text.includes('-----BEGIN ')) throw new WeirError(`${path} is not a PEM file: it has no BEGIN line`);
  return text;
}

/** A cluster that has answered a stage is expected back. One that never has is most likely a wrong address. */
const reached = new WeakSet<Stage>();

export function noteReached(stage: Stage): void {
  reached.add(stage);
}

/** Either ends the run, or has the stage try again for as long as it takes. */
export function kafkaError(
  error: unknown,
  { brokers, topic }: { brokers: string[]; topic: string },
  stage: Stage,
): Error {
  if (error instanceof WeirError) return error;
  const { message, mayPass } = toFailure(error);
  const cluster = `Kafka at ${brokers.join(', ')}`;
  if (mayPass && !reached.has(stage)) {
    const advice = /Closed connection|before secure TLS/.test(message) ? '. Do tls and sasl match this listener?' : '';
    return new WeirError(`can't reach ${cluster}: ${message}${advice}`);
  }
  return new (mayPass ? UnavailableError : WeirError)(`${cluster}, topic ${topic}: ${message}`);
}
