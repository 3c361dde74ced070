import type { Migration } from './migrate.js';
import { sightingsMigration } from './migrations/001-sightings.js';
import { torrentsMigration } from './migrations/002-torrents.js';
import { trafficMigration } from './migrations/003-traffic.js';

export const migrations: readonly Migration[] = [sightingsMigration, torrentsMigration, trafficMigration];
