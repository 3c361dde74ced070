import {
  compactEndpoint,
  ENDPOINT_BYTES,
  familyOf,
  formatEndpoint,
  readEndpoint,
  scopeOf,
  type Endpoint,
  type Family,
} from '../endpoint.js';
import { HASH_BYTES, type Reply } from '../krpc.js';

/** Another node. */
export interface Contact extends Endpoint {
  id: Buffer;
}

/** A node to ask. A bootstrap router's ID is not known until it has answered. */
export interface Addressee extends Endpoint {
  id?: Buffer | undefined;
}

/** Honest nodes name 8 or 16. */
const MAX_CONTACTS_PER_REPLY = 16;
const SUBNET_BYTES = { 4: 3, 6: 8 };

export function contactsIn(reply: Reply): Contact[] {
  return [...readContacts(reply.nodes, 4), ...readContacts(reply.nodes6, 6)];
}

export function peersIn({ values }: Reply): Endpoint[] {
  return values.flatMap((value) => readCompact(value) ?? []);
}

/** A compact endpoint of either family. */
export function readCompact(bytes: Buffer): Endpoint | undefined {
  if (bytes.length === ENDPOINT_BYTES[4]) return readEndpoint(bytes, 0, 4);
  return bytes.length === ENDPOINT_BYTES[6] ? readEndpoint(bytes, 0, 6) : undefined;
}

/** A public address counts as one node, so that one host can't fill a table. Private DHTs share hosts. */
export function hostKey(endpoint: Endpoint): string {
  return scopeOf(endpoint.address) === 'public' ? endpoint.address : formatEndpoint(endpoint);
}

/** A public /24 or /64 counts as one node. */
export function subnetKey(endpoint: Endpoint): string {
  if (scopeOf(endpoint.address) !== 'public') return formatEndpoint(endpoint);
  return compactEndpoint(endpoint).toString('hex', 0, SUBNET_BYTES[familyOf(endpoint.address)]);
}

function readContacts(bytes: Buffer | undefined, family: Family): Contact[] {
  if (!bytes) return [];
  const size = HASH_BYTES + ENDPOINT_BYTES[family];
  return Array.from({ length: Math.min(Math.floor(bytes.length / size), MAX_CONTACTS_PER_REPLY) }, (_, index) => {
    const { address, port } = readEndpoint(bytes, index * size + HASH_BYTES, family);
    return { id: bytes.subarray(index * size, index * size + HASH_BYTES), address, port };
  });
}
