import type { Stage } from '../engine/stage.js';
import type { DhtMessage, Sighting, WeirEvent } from '../events/index.js';
import type { Outgoing } from '../protocols/kafka/producer.js';
import type { Received } from '../protocols/kafka/reader.js';
import { keyInUse } from './peer-key.js';

/** Crawlers with different peer keys count one peer twice. This header lets a topic's readers notice that. */
export const PEER_KEY_HEADER = 'weir-peer-key';

const MAX_KEYS = 100;
const REMEDY = 'Give all crawlers of the topic the same WEIR_PEER_KEY';

const isPacket = (event: WeirEvent): event is Sighting | DhtMessage => ['sighting', 'message'].includes(event.type);

/** Gives the function that marks the first of a batch's messages, which is enough for a reader. */
export async function peerKeyMarker(stage: Stage): Promise<(event: WeirEvent, first: Outgoing) => Outgoing> {
  const inUse = await stage.run.use(keyInUse);
  let hasWarned = false;
  return (event, first) => {
    if (!inUse.fingerprint || !isPacket(event)) return first;
    if (inUse.isOwn && event.origin_kind !== 'capture' && !hasWarned) {
      hasWarned = true;
      stage.warn(`this crawler has a peer key of its own, so a peer that another meets too counts twice. ${REMEDY}`);
    }
    return { ...first, headers: { ...first.headers, [PEER_KEY_HEADER]: inUse.fingerprint } };
  };
}

/** Gives the function that each message passes. It warns once of each key after the first. */
export function peerKeyWatcher(stage: Stage, topic: string): (message: Received) => void {
  const met = new Set<string>();
  return ({ headers }) => {
    const fingerprint = headers?.[PEER_KEY_HEADER]?.toString();
    if (!fingerprint || met.has(fingerprint) || met.size === MAX_KEYS) return;
    if (met.add(fingerprint).size > 1)
      stage.warn(`${topic} has sightings under ${met.size} peer keys, so a peer counts once for each. ${REMEDY}`);
  };
}
