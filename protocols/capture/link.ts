import { uint16, uint32, uint8, type Frame } from './frame.js';

/** What `findIp` gives in place of an offset. */
export const [NOT_IP, TOO_SHORT] = [-1, -2];

const [IPV4, IPV6, PPPOE] = [0x0800, 0x86dd, 0x8864];
const [PPP_IPV4, PPP_IPV6] = [0x21, 0x57];
/** AF_INET, and AF_INET6 as Linux, Windows, NetBSD, FreeBSD and macOS number it. */
const IP_FAMILIES = [2, 10, 23, 24, 28, 30];
const [SENT_TO_OTHER_HOST, SENT_BY_US] = [3, 4];

type Link = (frame: Frame) => number;

const ethernet: Link = (frame) => afterEtherType(frame, frame.start + 12, frame.start + 14);
const rawIp: Link = (frame) => frame.start;

const loopback: Link = ({ bytes, start, end }) => {
  if (end - start < 4) return TOO_SHORT;
  // The byte order is that of the capturing machine, which need not be the file's.
  const family = Math.min(uint32(bytes, start), uint32(bytes, start, true));
  return IP_FAMILIES.includes(family) ? start + 4 : NOT_IP;
};

const cooked: Link = (frame) => {
  setDirection(frame, uint16(frame.bytes, frame.start));
  return afterEtherType(frame, frame.start + 14, frame.start + 16);
};

const cookedV2: Link = (frame) => {
  setDirection(frame, uint8(frame.bytes, frame.start + 10));
  return afterEtherType(frame, frame.start, frame.start + 20);
};

const LINKS = new Map<number, Link>([
  [0, loopback],
  [1, ethernet],
  [12, rawIp],
  [14, rawIp],
  [101, rawIp],
  [108, loopback],
  [113, cooked],
  [228, rawIp],
  [229, rawIp],
  [276, cookedV2],
]);

/** The unsupported ones that people are likeliest to have captured. */
const OTHER_LINKS: Record<number, string> = {
  9: 'PPP',
  105: 'IEEE 802.11',
  117: 'pflog',
  127: 'IEEE 802.11 radiotap',
  147: 'USER0',
  189: 'USB',
  201: 'Bluetooth',
  220: 'USB',
  239: 'NFLOG',
  258: 'PKTAP',
};

export function isKnownLink(linkType: number): boolean {
  return LINKS.has(linkType);
}

export function unknownLink(linkType: number): string {
  const name = OTHER_LINKS[linkType];
  const known = 'Ethernet, Linux cooked, raw IP and BSD loopback';
  return `link type ${linkType}${name ? ` (${name})` : ''} is not supported; Weir reads ${known}`;
}

/** Where a frame's IP header starts. Also sets its direction, where the link layer tells. */
export function findIp(frame: Frame): number {
  return LINKS.get(frame.interface.linkType)?.(frame) ?? NOT_IP;
}

function afterEtherType({ bytes, end }: Frame, typeAt: number, payload: number): number {
  let type = uint16(bytes, typeAt);
  for (; payload <= end && isVlanTag(type); payload += 4) type = uint16(bytes, payload + 2);
  if (payload > end) return TOO_SHORT;
  if (type === IPV4 || type === IPV6) return payload;
  if (type !== PPPOE) return NOT_IP;
  if (payload + 8 > end) return TOO_SHORT;
  const protocol = uint16(bytes, payload + 6);
  return protocol === PPP_IPV4 || protocol === PPP_IPV6 ? payload + 8 : NOT_IP;
}

function isVlanTag(type: number): boolean {
  return type === 0x8100 || type === 0x88a8 || type === 0x9100 || type === 0x9200;
}

function setDirection(frame: Frame, packetType: number): void {
  if (frame.direction !== 'unknown' || packetType === SENT_TO_OTHER_HOST) return;
  frame.direction = packetType === SENT_BY_US ? 'out' : 'in';
}
