import { uint16, uint8 } from './frame.js';
import { etherTypeName } from './protocol-names.js';

/** Where an IP header starts, `TOO_SHORT`, or the name of the protocol that is there instead. */
export type IpPlace = number | string;
export const TOO_SHORT = -1;

const [IPV4, IPV6, BRIDGED_ETHERNET, PPPOE, MPLS] = [0x0800, 0x86dd, 0x6558, 0x8864, 0x8847];
const [PPP_IPV4, PPP_IPV6, PPP_BROADCAST] = [0x21, 0x57, 0xff03];
const [ETHERNET_HEADER_BYTES, PPPOE_HEADER_BYTES] = [14, 6];

export function ipInEthernet(bytes: Buffer, start: number, end: number): IpPlace {
  return ipOfType(BRIDGED_ETHERNET, bytes, start, end);
}

/** Looks for IP in a payload of the given EtherType, past any tags and labels. */
export function ipOfType(type: number, bytes: Buffer, at: number, end: number): IpPlace {
  while (at <= end) {
    if (type === IPV4 || type === IPV6) return at;
    if (type === PPPOE) return ipInPpp(bytes, at + PPPOE_HEADER_BYTES, end);
    if (type === MPLS) {
      // The last label has its lowest bit set. It doesn't say what follows, so the first digit has to.
      const isLast = uint8(bytes, at + 2) & 1;
      const version = uint8(bytes, (at += 4)) >> 4;
      if (isLast && at < end) return version === 4 || version === 6 ? at : 'MPLS without IP';
    } else if (type === BRIDGED_ETHERNET || isVlanTag(type)) {
      at += type === BRIDGED_ETHERNET ? ETHERNET_HEADER_BYTES : 4;
      type = uint16(bytes, at - 2);
    } else return etherTypeName(type);
  }
  return TOO_SHORT;
}

export function ipInPpp(bytes: Buffer, at: number, end: number): IpPlace {
  if (uint16(bytes, at) === PPP_BROADCAST) at += 2;
  // A protocol's number is odd, and may go without its leading zero.
  if (uint8(bytes, at) === 0) at++;
  if (at >= end) return TOO_SHORT;
  return bytes[at] === PPP_IPV4 || bytes[at] === PPP_IPV6 ? at + 1 : 'PPP control';
}

function isVlanTag(type: number): boolean {
  return type === 0x8100 || type === 0x88a8 || type === 0x9100 || type === 0x9200;
}
