import { ipInEthernet, ipInPpp, ipOfType, TOO_SHORT, type IpPlace } from './ethernet.js';
import { uint16, uint32, uint8, type Frame } from './frame.js';
import { padded } from './pcapng-format.js';

/** AF_INET, and AF_INET6 as Linux, Windows, NetBSD, FreeBSD and macOS number it. */
const IP_FAMILIES = [2, 10, 23, 24, 28, 30];
const [SENT_TO_OTHER_HOST, SENT_BY_US] = [3, 4];
const NFLOG_PAYLOAD = 9;

type Link = (frame: Frame) => IpPlace;

const ethernet: Link = ({ bytes, start, end }) => ipInEthernet(bytes, start, end);
const ppp: Link = ({ bytes, start, end }) => ipInPpp(bytes, start, end);
const rawIp: Link = (frame) => frame.start;

const loopback: Link = ({ bytes, start, end }) => {
  if (end - start < 4) return TOO_SHORT;
  // The byte order is that of the capturing machine, which need not be the file's.
  const family = Math.min(uint32(bytes, start), uint32(bytes, start, true));
  return IP_FAMILIES.includes(family) ? start + 4 : 'loopback without IP';
};

const cooked: Link = (frame) => {
  const { bytes, start, end } = frame;
  setDirection(frame, uint16(bytes, start));
  return ipOfType(uint16(bytes, start + 14), bytes, start + 16, end);
};

const cookedV2: Link = (frame) => {
  const { bytes, start, end } = frame;
  setDirection(frame, uint8(bytes, start + 10));
  return ipOfType(uint16(bytes, start), bytes, start + 20, end);
};

/** A Linux firewall's log: four bytes, and then attributes, each with its length and type. One is the packet. */
const nflog: Link = ({ bytes, start, end }) => {
  if (end - start < 4) return TOO_SHORT;
  if (!IP_FAMILIES.includes(uint8(bytes, start))) return 'NFLOG without IP';
  // The byte order is again the machine's. Types are small, so the first one's high byte is zero.
  const littleEndian = uint8(bytes, start + 7) === 0;
  for (let at = start + 4; at + 4 <= end; at += padded(Math.max(4, uint16(bytes, at, littleEndian)))) {
    if (uint16(bytes, at + 2, littleEndian) === NFLOG_PAYLOAD) return at + 4;
  }
  return TOO_SHORT;
};

const LINKS = new Map<number, Link>([
  [0, loopback],
  [1, ethernet],
  [9, ppp],
  [12, rawIp],
  [14, rawIp],
  [50, ppp],
  [101, rawIp],
  [108, loopback],
  [113, cooked],
  [228, rawIp],
  [229, rawIp],
  [239, nflog],
  [276, cookedV2],
]);

/** The unsupported ones that people are likeliest to have captured. */
const OTHER_LINKS: Record<number, string> = {
  105: 'IEEE 802.11',
  117: 'pflog',
  127: 'IEEE 802.11 radiotap',
  147: 'USER0',
  189: 'USB',
  201: 'Bluetooth',
  220: 'USB',
  258: 'PKTAP',
};

export function isKnownLink(linkType: number): boolean {
  return LINKS.has(linkType);
}

export function unknownLink(linkType: number): string {
  return `${linkName(linkType)} is not supported; Weir reads Ethernet, Linux cooked, NFLOG, PPP, raw IP and BSD loopback`;
}

/** Where a frame's IP header starts. Also sets its direction, where the link layer tells. */
export function findIp(frame: Frame): IpPlace {
  const { linkType } = frame.interface;
  return LINKS.get(linkType)?.(frame) ?? linkName(linkType);
}

/** `tcpdump -i any` writes these links, and a firewall may log a packet in several of its chains. */
export function mayBeCopy(frame: Frame): boolean {
  const link = LINKS.get(frame.interface.linkType);
  return frame.hasOtherInterfaces || link === cooked || link === cookedV2 || link === nflog;
}

function linkName(linkType: number): string {
  const name = OTHER_LINKS[linkType];
  return `link type ${linkType}${name ? ` (${name})` : ''}`;
}

function setDirection(frame: Frame, packetType: number): void {
  if (frame.direction !== 'unknown' || packetType === SENT_TO_OTHER_HOST) return;
  frame.direction = packetType === SENT_BY_US ? 'out' : 'in';
}
