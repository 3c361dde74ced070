import { isIP } from 'node:net';
import { LRUCache } from 'lru-cache';
import { Reader, type Response } from 'mmdb-lib';
import { readUpTo, type Table, type TableOptions } from './table.js';

const MAX_MEBIBYTES = 1024;
const CACHED_RECORDS = 20_000;
const DEFAULT_FIELDS = ['country', 'asn', 'network'];

/** Where MaxMind, DB-IP, IPinfo and ip-location-db keep each. The first that a record has counts. */
const USUAL_PATHS = new Map([
  ['country', ['country.iso_code', 'country_code', 'country', 'registered_country.iso_code']],
  ['continent', ['continent.code', 'continent_code', 'continent']],
  ['city', ['city.names.en', 'city']],
  ['asn', ['autonomous_system_number', 'traits.autonomous_system_number', 'asn']],
  ['network', ['autonomous_system_organization', 'traits.autonomous_system_organization', 'as_name']],
]);

export function readMmdbTable(file: string, { by, key, fields = DEFAULT_FIELDS }: TableOptions): Table {
  if (by.length > 1 || key) throw new Error('an MMDB file is looked up by one address, and has no "key"');
  const reader = open(readUpTo(file, MAX_MEBIBYTES));
  const readers = fields.map(readerOf);
  const picked = new WeakMap<object, unknown[]>();
  return {
    fields,
    shapes: fields.map((field) => (USUAL_PATHS.has(field) ? { type: field === 'asn' ? 'number' : 'string' } : {})),
    find([given]) {
      const address = typeof given === 'string' ? given.trim().replace(/^::ffff:(?=\d+\.)/i, '') : '';
      const family = isIP(address);
      // The reader takes any text for some address, and an IPv6 one for IPv4 in a file that has no other.
      const record = family > 0 && family <= reader.metadata.ipVersion ? reader.get(address) : null;
      if (typeof record !== 'object' || !record) return undefined;
      const values = picked.get(record) ?? readers.map((read) => read(record));
      picked.set(record, values);
      return values.some((value) => value !== undefined) ? values : undefined;
    },
  };
}

function open(bytes: Buffer): Reader<Response> {
  try {
    return new Reader(bytes, { cache: new LRUCache<string | number, object>({ max: CACHED_RECORDS }) });
  } catch (error) {
    throw new Error('it is not a whole MaxMind DB; if it came as an archive, extract it', { cause: error });
  }
}

function readerOf(field: string): (record: object) => unknown {
  const paths = (USUAL_PATHS.get(field) ?? [field]).map((path) => path.split('.'));
  return (record) => {
    const value = paths.map((path) => plainValueAt(record, path)).find((value) => value !== undefined);
    // IPinfo writes "AS64500".
    return field === 'asn' && typeof value === 'string' ? Number(value.replace(/^AS/i, '')) || undefined : value;
  };
}

function plainValueAt(record: unknown, path: readonly string[]): unknown {
  const value = path.reduce((part, name) => (part as Record<string, unknown> | undefined)?.[name], record);
  if (typeof value === 'bigint') return String(value);
  return ['string', 'number', 'boolean'].includes(typeof value) && value !== '' ? value : undefined;
}
