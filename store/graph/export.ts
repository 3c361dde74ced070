import { WeirError } from '../../base/errors.js';
import { linesOf } from '../../protocols/input/lines.js';
import { GRAPH_WRITERS, type GraphFormat, type Values } from '../../protocols/graph-files.js';
import { selectRows, type Connection } from '../connection/connection.js';
import { ON_SITE } from './shown.js';
import { crawledSites } from './users.js';

export { GRAPH_FORMATS } from '../../protocols/graph-files.js';

export interface GraphRequest {
  format: GraphFormat;
  /** Default: every site, with each user's id starting with their site's name if there are several. */
  site?: string | undefined;
  signal?: AbortSignal | undefined;
}

type UserRow = [id: string, name: string, columns: string[], fields: Record<string, string>];
type FriendshipRow = [source: string, target: string, position: number];

const COLUMNS = ['site', 'level', 'root', 'status', 'url'];
/** A field of one of these names gets a prefix. Graph tools give the last two a meaning of their own. */
const RESERVED = new Set([...COLUMNS, 'id', 'label']);

/** The users with their fields, and the friendships as directed edges, in pieces of a file for graph tools. */
export async function* exportGraph(connection: Connection, request: GraphRequest): AsyncIterable<string> {
  const { format, site = '', signal } = request;
  const sites = (await crawledSites(connection)).map((one) => one.site);
  if (sites.length === 0) throw new WeirError('this store has no users yet; "weir run friends" crawls a site');
  if (site && !sites.includes(site))
    throw new WeirError(`this store has no site "${site}"; it has ${sites.join(', ')}`);
  const idOf = (name: string): string => (site || sites.length === 1 ? name : `concat(site, '/', ${name})`);
  const rowsOf = <Row>(sql: string): AsyncIterable<Row[]> =>
    parsed(connection.query({ sql, params: { site }, format: 'JSONCompactEachRow', free: true, signal }));

  const fieldIds = await fieldIdsOf(connection, site);
  const writer = GRAPH_WRITERS[format];
  const titleOf = (field: string): string => (RESERVED.has(field.toLowerCase()) ? `field_${field}` : field);
  yield writer.start([
    ...COLUMNS.map((id) => ({ id, title: id, isNumber: id === 'level' })),
    ...[...fieldIds].map(([field, id]) => ({ id, title: titleOf(field), isNumber: false })),
  ]);

  const columns = COLUMNS.map((column) => `toString(${column})`).join(', ');
  const nodes = `SELECT ${idOf('name')}, name, [${columns}], fields FROM users WHERE ${ON_SITE}`;
  for await (const users of rowsOf<UserRow>(nodes)) {
    yield users.map((user) => writer.node(user[0], user[3].handle || user[1], valuesOf(user, fieldIds))).join('');
  }
  yield writer.startEdges;
  let number = 0;
  const edges = `SELECT ${idOf('user')}, ${idOf('friend')}, position FROM friendships WHERE ${ON_SITE}`;
  for await (const friendships of rowsOf<FriendshipRow>(edges)) {
    yield friendships.map((friendship) => writer.edge(number++, ...friendship)).join('');
  }
  yield writer.end;
}

/** A field's name may be any text, which an attribute's id may not. */
async function fieldIdsOf(connection: Connection, site: string): Promise<Map<string, string>> {
  const fields = await selectRows<{ field: string }>(connection, {
    sql: `SELECT DISTINCT arrayJoin(mapKeys(fields)) AS field FROM users WHERE ${ON_SITE} ORDER BY field`,
    params: { site },
  });
  return new Map(fields.map(({ field }, at) => [field, `field${at}`]));
}

function valuesOf([, , columns, fields]: UserRow, fieldIds: Map<string, string>): Values {
  const values: Values = COLUMNS.map((column, at) => [column, columns[at] ?? '']);
  for (const [field, value] of Object.entries(fields)) values.push([fieldIds.get(field) ?? '', value]);
  return values.filter(([id, value]) => id && value);
}

async function* parsed<Row>(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Row[]> {
  for await (const lines of linesOf(buffersOf(chunks))) yield lines.map((line) => JSON.parse(String(line)) as Row);
}

async function* buffersOf(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Buffer> {
  for await (const { buffer, byteOffset, length } of chunks) yield Buffer.from(buffer, byteOffset, length);
}
