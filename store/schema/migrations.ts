import type { Migration } from './migrate.js';
import { sightingsMigration } from './migrations/001-sightings.js';
import { torrentsMigration } from './migrations/002-torrents.js';
import { trafficMigration } from './migrations/003-traffic.js';
import { friendsMigration } from './migrations/004-friends.js';
import { upkeepMigration } from './migrations/005-upkeep.js';
import { releasesMigration } from './migrations/006-releases.js';
import { readingsMigration } from './migrations/007-readings.js';
import { messagesMigration } from './migrations/008-messages.js';
import { failuresMigration } from './migrations/009-failures.js';
import { purgedMigration } from './migrations/010-purged.js';
import { sightingFieldsMigration } from './migrations/011-sighting-fields.js';
import { originsMigration } from './migrations/012-origins.js';
import { fieldsMigration } from './migrations/013-fields.js';
import { searchMigration } from './migrations/014-search.js';
import { rootsMigration } from './migrations/015-roots.js';
import { searchMergesMigration } from './migrations/016-search-merges.js';

export const migrations: readonly Migration[] = [
  sightingsMigration,
  torrentsMigration,
  trafficMigration,
  friendsMigration,
  upkeepMigration,
  releasesMigration,
  readingsMigration,
  messagesMigration,
  failuresMigration,
  purgedMigration,
  sightingFieldsMigration,
  originsMigration,
  fieldsMigration,
  searchMigration,
  rootsMigration,
  searchMergesMigration,
];
