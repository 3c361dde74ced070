/** Why Kafka didn't do as asked, in words that hold no secret. */
export class KafkaFailure extends Error {
  override readonly name = 'KafkaFailure';

  constructor(
    message: string,
    /** Whether trying again later may help. */
    readonly mayPass: boolean,
  ) {
    super(message);
  }
}

const LASTING = new Set([
  'CLUSTER_AUTHORIZATION_FAILED',
  'GROUP_AUTHORIZATION_FAILED',
  'INCONSISTENT_GROUP_PROTOCOL',
  'INVALID_CONFIG',
  'INVALID_PARTITIONS',
  'INVALID_REPLICATION_FACTOR',
  'INVALID_SESSION_TIMEOUT',
  'INVALID_TOPIC_EXCEPTION',
  'MESSAGE_TOO_LARGE',
  'POLICY_VIOLATION',
  'RECORD_LIST_TOO_LARGE',
  'TOPIC_AUTHORIZATION_FAILED',
  'UNSUPPORTED_SASL_MECHANISM',
  'UNSUPPORTED_VERSION',
]);

const ADVICE: Record<string, string> = {
  MESSAGE_TOO_LARGE: "the topic takes no message this large: set message_bytes below the topic's max.message.bytes",
  UNKNOWN_TOPIC_OR_PARTITION: 'no such topic yet',
  INCONSISTENT_GROUP_PROTOCOL: 'another program reads under this group name: choose another',
  INVALID_SESSION_TIMEOUT: "session_timeout is outside the broker's group.min and group.max.session.timeout.ms",
};

/** kafkajs wraps the real cause once for each layer that retried it. `type` is Kafka's name for it. */
export function innermost(error: unknown): Error & { type?: string } {
  const { cause, errors } = error as Error & { errors?: unknown[] };
  const inner = cause ?? errors?.[0];
  return inner ? innermost(inner) : (error as Error);
}

export function toFailure(error: unknown): KafkaFailure {
  const cause = innermost(error);
  if (cause instanceof KafkaFailure) return cause;
  const { type = '', message } = cause;
  if (/Authentication failed/.test(message)) return new KafkaFailure('wrong user name or password', false);
  return new KafkaFailure(ADVICE[type] ?? message, !LASTING.has(type));
}
