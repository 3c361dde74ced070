// Reads a folder from `weir export dataset` back as events, so that block lists and purges apply as in any import.

import { join } from 'node:path';
import { causeOf, WeirError } from '../../base/errors.js';
import { stringifyJson } from '../../base/json.js';
import { formatTime, readTime } from '../../base/time.js';
import { fromJson } from '../../engine/event-json.js';
import type { Outlet } from '../../engine/source.js';
import type { Stage } from '../../engine/stage.js';
import { queryFile, sqlText, THE_FILE } from '../../protocols/input/file-query.js';
import { replayedFiles } from '../../services/replayed-files.js';
import { store } from '../../services/store.js';
import { QueryError, quoteName } from '../../store/connection/connection.js';
import { openDataset, type Manifest } from '../../store/dataset/manifest.js';
import { prepareImportedTable, storedName } from '../../store/schema/own-tables.js';
import type { CollectedEvent } from './events.js';

type Row = Record<string, unknown>;

const prefixes = (column: string): string =>
  `arrayMap(id -> reinterpretAsUInt32(reverse(unhex(id))), ${column}) AS ${column}`;
const SENDER = "nullIf(part.address, '') AS address, if(part.address = '', NULL, part.port) AS port";
/** For each file, what gives the fields of its events. */
const COLUMNS: Record<string, string> = {
  sightings: `* EXCEPT (address, port), ${SENDER}`,
  dht_messages: `* EXCEPT (type, nodes, nodes6, round_trip_ms, address, port), type AS kind, ${SENDER},
    ${prefixes('nodes')}, ${prefixes('nodes6')}, toUInt32(round(round_trip_ms * 1000)) AS round_trip`,
  _traffic: '* EXCEPT minute, minute AS time, arraySum(by_second) AS messages',
  torrents: `infohash, nullIf(part.infohash_v2, '') AS infohash_v2, added AS time, name, raw_name, comment, private,
    verified, nullIf(stated_content, '') AS content, size, fields`,
  _activity: `infohash, last_seen AS time, first_seen, map() AS announces,
    CAST([(origin, first_seen, last_seen, arrayMap(one -> (one.1, one.2, one.3), days))],
      'Array(Tuple(origin String, first_seen DateTime64(6), last_seen DateTime64(6),
        days Array(Tuple(day Date, announces UInt64, fingerprint UInt64))))') AS origins`,
};

const selecting = (columns = '*'): string =>
  `SELECT ${columns} FROM file(${THE_FILE}, Parquet) AS part SETTINGS input_format_parquet_preserve_order = 1`;

export class DatasetReader {
  private constructor(
    private readonly folder: string,
    private readonly manifest: Manifest,
    private readonly outlet: Outlet<CollectedEvent>,
    private readonly stage: Stage,
  ) {}

  static async read(folder: string, outlet: Outlet<CollectedEvent>, stage: Stage): Promise<void> {
    await new DatasetReader(folder, await openDataset(folder, outlet.signal), outlet, stage).readAll();
  }

  private async readAll(): Promise<void> {
    const kinds = new Map(this.manifest.origins.map(({ name, kind }) => [name, kind]));
    const ofOrigin = (row: Row): Row => ({ ...row, origin_kind: kinds.get(String(row.origin)) });
    await this.deliverTorrents();
    await this.deliver('sightings', 'sighting', ({ fields, ...row }) => ({ ...(fields as Row), ...ofOrigin(row) }));
    await this.deliver('dht_messages', 'message', ofOrigin);
    await this.deliver('_traffic', 'traffic', ofOrigin);
    await this.deliver('_swarms', 'swarm');
    await this.deliver('_activity', 'activity');
    await this.deliverGraph();
    const replayed = await this.stage.run.use(replayedFiles);
    for (const { name, captures } of this.manifest.origins)
      for (const file of captures) replayed.push({ origin: name, ...file });
    for (const { name, table } of this.manifest.files) if (table) await this.storeTable(name, table);
  }

  /** Both files are in the order of their hashes, so each torrent's files are the next ones. */
  private async deliverTorrents(): Promise<void> {
    const files = oneByOne(this.rowsOf('files.parquet', selecting('infohash, path, size')));
    try {
      let next = await files.next();
      await this.deliver('torrents', 'torrent', async (torrent) => {
        const own: Row[] = [];
        for (; !next.done && String(next.value.infohash) <= String(torrent.infohash); next = await files.next())
          if (next.value.infohash === torrent.infohash) own.push({ path: next.value.path, size: next.value.size });
        return { ...torrent, files: own };
      });
    } finally {
      await files.return(undefined);
    }
  }

  private async deliverGraph(): Promise<void> {
    const sites = new Map(this.manifest.sites.map(({ site, ...about }) => [site, about]));
    /** Each root has a crawl of its own. `before` is in microseconds, and lets the later events count. */
    const ofCrawl = ({ root = '', ...row }: Row, before = 0): Row => {
      const { case_sensitive, crawled } = sites.get(String(row.site)) ?? {};
      const [crawl, time] = [
        `data set of ${crawled} from ${String(root)}`,
        crawled && formatTime(readTime(crawled) - before),
      ];
      return { ...row, case_sensitive, time, crawl, lists_read: 0 };
    };
    // Each crawl's last user comes once more at the end, to say that it is whole.
    const ends = new Map<string, CollectedEvent>();
    const noteEnd = (event: CollectedEvent): void => {
      if (event.type === 'user') ends.set(JSON.stringify([event.site, event.crawl]), { ...event, whole: true });
    };
    await this.deliver('user_levels', 'user', (row) => ({ ...ofCrawl(row, 1), status: 'queued' }), noteEnd);
    await this.deliver('friendships', 'friendship', (row) => ofCrawl(row));
    await this.deliver('users', 'user', (row) => ofCrawl(row), noteEnd);
    await this.outlet.deliver([...ends.values()]);
    // Changes come with users, but theirs may have left the graph. So they come as an earlier crawl, which is not shown.
    await this.deliver(
      'friendship_changes',
      'user',
      ({ site, user, friend, change, time, user_handle, friend_handle }) => ({
        ...ofCrawl({ site }, 2),
        ...{
          crawl: 'changes',
          whole: true,
          name: user,
          level: 0,
          path: [],
          status: 'fetched',
          fields: { handle: user_handle ?? '' },
        },
        changes: [{ friend, change, time, handle: friend_handle }],
      }),
    );
  }

  private async deliver(
    part: string,
    type: string,
    shape: (row: Row) => Row | Promise<Row> = (row) => row,
    note?: (event: CollectedEvent) => void,
  ): Promise<void> {
    const file = `${part}.parquet`;
    let number = 0;
    for await (const rows of this.rowsOf(file, selecting(COLUMNS[part]))) {
      const events: CollectedEvent[] = [];
      for (const row of rows) {
        number++;
        for (const name in row) if (row[name] === null) delete row[name];
        const json = { ...(await shape(row)), v: 1, type };
        try {
          events.push(fromJson(json) as CollectedEvent);
        } catch (error) {
          this.stage.in++;
          this.stage.fail(stringifyJson(json), `${join(this.folder, file)}, row ${number}: ${causeOf(error)}`);
        }
      }
      if (note) events.forEach(note);
      await this.outlet.deliver(events);
    }
  }

  /** No pipeline here knows the table, so it is made from the manifest and filled directly. */
  private async storeTable(file: string, table: NonNullable<Manifest['files'][number]['table']>): Promise<void> {
    if (this.stage.run.settings.dry) return;
    const connection = await this.stage.run.use(store);
    const types = Object.entries(await prepareImportedTable(connection, table));
    const columns = types.map(([name]) => quoteName(name));
    // Parquet has no addresses or very long numbers, so ClickHouse must be told what the bytes are.
    const structure = sqlText(types.map(([name, type]) => `${quoteName(name)} ${type}`).join(', '));
    const sql = `SELECT toJSONString(tuple(*)) AS cells FROM file(${THE_FILE}, Parquet, ${structure})
                 SETTINGS output_format_json_quote_denormals = 1, date_time_output_format = 'simple'`;
    let count = 0;
    for await (const rows of this.rowsOf(file, sql)) {
      if (rows.length === 0) continue;
      const lines = Buffer.from(rows.map(({ cells }) => cells).join('\n'));
      await connection.insert(storedName(table.name), columns, lines).catch((error: unknown) => {
        throw error instanceof QueryError ? new WeirError(`${join(this.folder, file)}: ${error.message}`) : error;
      });
      count += rows.length;
    }
    this.stage.info(`${join(this.folder, file)}: ${count.toLocaleString('en')} rows for the table ${table.name}`);
  }

  private async *rowsOf(file: string, sql: string): AsyncIterable<Row[]> {
    const path = join(this.folder, file);
    const listed = this.manifest.files.find(({ name }) => name === file);
    if (!listed?.rows) return;
    try {
      for await (const records of queryFile(path, sql, this.outlet.signal, 'JSONEachRow')) {
        yield records.map(({ values, problem, number }) => {
          if (!values) throw new Error(`row ${number}: ${problem}`);
          return values;
        });
        this.outlet.signal.throwIfAborted();
      }
    } catch (error) {
      this.outlet.signal.throwIfAborted();
      throw new WeirError(`${path}: ${causeOf(error)}`);
    }
  }
}

async function* oneByOne(blocks: AsyncIterable<Row[]>): AsyncGenerator<Row, undefined> {
  for await (const rows of blocks) yield* rows;
}
