import { isIP, isIPv4 } from 'node:net';
import ipaddr from 'ipaddr.js';

/** An IPv4 or IPv6 address as Node's sockets print it, and a port. */
export interface Endpoint {
  address: string;
  port: number;
}

export type Family = 4 | 6;

export const ADDRESS_BYTES = { 4: 4, 6: 16 } as const;
/** An address followed by its port. */
export const ENDPOINT_BYTES = { 4: 6, 6: 18 } as const;

/** Reachable only from inside a host or a network. Link-local is left out: cloud metadata services live there. */
const PRIVATE_RANGES = new Set(['private', 'loopback', 'carrierGradeNat', 'uniqueLocal']);
const MIXED_FIRST_OCTETS = [0, 100, 169, 172, 192, 198, 203];
const GLOBAL_IPV6 = /^[23][0-9a-f]{3}:/i;

export function familyOf(address: string): Family {
  return address.includes(':') ? 6 : 4;
}

export function otherFamily(family: Family): Family {
  return family === 4 ? 6 : 4;
}

export function formatEndpoint({ address, port }: Endpoint): string {
  return familyOf(address) === 6 ? `[${address}]:${port}` : `${address}:${port}`;
}

/** Reads `host:port` or `[IPv6]:port`. The host may be a name. */
export function parseEndpoint(text: string): Endpoint | undefined {
  const [, bracketed, plain, digits] =
    /^(?:\[([0-9a-f:.]+)\]|([\w.-]+)):(\d{1,5})$/.exec(text.trim().toLowerCase()) ?? [];
  const address = bracketed ?? plain;
  const port = Number(digits);
  return address !== undefined && port > 0 && port < 65536 ? { address, port } : undefined;
}

/** Where an address leads: the internet, a private network, or nowhere that a peer can be. */
export function scopeOf(address: string): 'public' | 'private' | 'reserved' {
  // Every query's sender comes here, and a full parse would cost more than its answer.
  const first = isIPv4(address) ? parseInt(address) : 0;
  if (first === 10 || first === 127) return 'private';
  if (first < 224 && !MIXED_FIRST_OCTETS.includes(first)) return 'public';
  const range = isIP(address) && ipaddr.isValid(address) ? ipaddr.parse(address).range() : 'reserved';
  if (range === 'unicast' && (familyOf(address) === 4 || GLOBAL_IPV6.test(address))) return 'public';
  return PRIVATE_RANGES.has(range) ? 'private' : 'reserved';
}

/** Ports 0 and 1 are what clients announce when they accept no connections. */
export function isContactable({ address, port }: Endpoint, allowPrivate: boolean): boolean {
  if (port < 2) return false;
  const scope = scopeOf(address);
  return scope === 'public' || (allowPrivate && scope === 'private');
}

/** Reads the compact form: the address, then the port. */
export function readEndpoint(bytes: Buffer, at: number, family: Family): Endpoint {
  const port = bytes.readUInt16BE(at + ADDRESS_BYTES[family]);
  if (family === 4) return { address: `${bytes[at]}.${bytes[at + 1]}.${bytes[at + 2]}.${bytes[at + 3]}`, port };
  return { address: ipaddr.fromByteArray([...bytes.subarray(at, at + 16)]).toString(), port };
}

/** Writes an address's bytes, and gives the offset after them. */
export function writeAddress(bytes: Buffer, at: number, address: string): number {
  if (familyOf(address) === 6) {
    bytes.set(ipaddr.parse(address.replace(/%.*/, '')).toByteArray(), at);
    return at + 16;
  }
  // By hand, since every answer to a query does this.
  let octet = 0;
  for (let i = 0; i < address.length; i++) {
    const digit = address.charCodeAt(i) - 0x30;
    if (digit < 0) bytes[at++] = octet;
    octet = digit < 0 ? 0 : octet * 10 + digit;
  }
  bytes[at] = octet;
  return at + 1;
}

export function compactEndpoint({ address, port }: Endpoint): Buffer {
  const bytes = Buffer.allocUnsafe(ENDPOINT_BYTES[familyOf(address)]);
  bytes.writeUInt16BE(port, writeAddress(bytes, 0, address));
  return bytes;
}
