// Importing a kind's file defines it.
import './sighting.js';
import './magnet.js';
import './torrent.js';
import './swarm.js';
import './activity.js';
import './traffic.js';
import './message.js';
import './friends.js';
import './row.js';

import { sealDefinitions } from '../engine/event.js';
import type { Activity } from './activity.js';
import type { Friendship, User } from './friends.js';
import type { Magnet } from './magnet.js';
import type { DhtMessage } from './message.js';
import type { Row } from './row.js';
import type { Sighting } from './sighting.js';
import type { Swarm } from './swarm.js';
import type { SearchText, StoredTorrent, TokenizedTorrent, Torrent } from './torrent.js';
import type { Traffic } from './traffic.js';

declare module '../engine/event.js' {
  interface Events {
    sighting: Sighting;
    magnet: Magnet;
    torrent: Torrent;
    'tokenized-torrent': TokenizedTorrent;
    'stored-torrent': StoredTorrent;
    swarm: Swarm;
    activity: Activity;
    traffic: Traffic;
    message: DhtMessage;
    user: User;
    friendship: Friendship;
    row: Row;
  }
}

sealDefinitions();

export type {
  DhtMessage,
  Friendship,
  Magnet,
  Row,
  SearchText,
  Sighting,
  StoredTorrent,
  Swarm,
  TokenizedTorrent,
  Torrent,
  Traffic,
  User,
};

// Components take these from here, so that Weir's own kinds are defined before any is looked up.
export { definitionOf, eventDefinitions, eventKinds, eventTypes, keyOf, sizeOf, typeOfKind } from '../engine/event.js';
export type { EventKind, EventOfKind, EventType, WeirEvent } from '../engine/event.js';
export { fromJson, readableTypes, timeOf, toBareJson, toJson } from '../engine/event-json.js';
export { fieldOf, fieldsOf, keyBy } from '../engine/fields.js';
export { checkFields } from '../engine/known-fields.js';
