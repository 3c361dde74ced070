// The tunnels in which switches, routers and clouds send a copy of their traffic. Each function finds the inner packet.

import { ipInEthernet, ipOfType, TOO_SHORT, type IpPlace } from './ethernet.js';
import { uint16, uint32, uint8 } from './frame.js';
import type { IpPacket } from './ip.js';
import { ipProtocolName } from './protocol-names.js';

const [IPV4_IN_IP, IPV6_IN_IP, GRE, ETHER_IP] = [4, 41, 47, 97];
const [GRE_CHECKSUM, GRE_KEY, GRE_SEQUENCE, GRE_VERSION] = [0x8000, 0x2000, 0x1000, 7];
const [ERSPAN, ERSPAN_3] = [0x88be, 0x22eb];
const [VXLAN_PORT, LINUX_VXLAN_PORT, GENEVE_PORT, TZSP_PORT] = [4789, 8472, 6081, 37008];
/** The flag that says "a network's number follows", and three reserved bytes. */
const VXLAN_START = 0x08000000;
const [TZSP_PADDING, TZSP_END, TZSP_ETHERNET] = [0, 1, 1];

/** For a packet that is neither TCP nor UDP. */
export function ipInIp({ protocol, bytes, start, end }: IpPacket): IpPlace {
  if (protocol === IPV4_IN_IP || protocol === IPV6_IN_IP) return start;
  if (protocol === GRE) return ipInGre(bytes, start, end);
  return protocol === ETHER_IP ? ipInEthernet(bytes, start + 2, end) : ipProtocolName(protocol);
}

/** For a datagram's payload. Gives nothing where that is no tunnel. */
export function ipInUdp(port: number, bytes: Buffer, at: number, end: number): IpPlace | undefined {
  if (end - at < 8) return undefined;
  const first = uint8(bytes, at);
  if (port === GENEVE_PORT && first >> 6 === 0) return ipOfType(uint16(bytes, at + 2), bytes, at + 8 + first * 4, end);
  if (port === TZSP_PORT && first === 1) return ipInTzsp(bytes, at, end);
  if ((port === VXLAN_PORT || port === LINUX_VXLAN_PORT) && first & 8) return ipInEthernet(bytes, at + 8, end);
  // Operators put VXLAN on any port. There it has to be plain, and to carry IP.
  if (uint32(bytes, at) !== VXLAN_START || uint8(bytes, at + 7) !== 0) return undefined;
  const place = ipInEthernet(bytes, at + 8, end);
  return typeof place === 'number' && place !== TOO_SHORT ? place : undefined;
}

function ipInGre(bytes: Buffer, start: number, end: number): IpPlace {
  if (end - start < 4) return TOO_SHORT;
  const [flags, type] = [uint16(bytes, start), uint16(bytes, start + 2)];
  if (flags & GRE_VERSION) return 'PPTP';
  const at = start + 4 + (flags & GRE_CHECKSUM ? 4 : 0) + (flags & GRE_KEY ? 4 : 0) + (flags & GRE_SEQUENCE ? 4 : 0);
  // ERSPAN's first version has no sequence number and no header. The third may have a second header.
  if (type === ERSPAN) return ipInEthernet(bytes, at + (flags & GRE_SEQUENCE ? 8 : 0), end);
  if (type === ERSPAN_3) return ipInEthernet(bytes, at + (uint8(bytes, at + 11) & 1 ? 20 : 12), end);
  return ipOfType(type, bytes, at, end);
}

/** MikroTik's sniffer: four bytes, and then tagged fields up to an end mark. */
function ipInTzsp(bytes: Buffer, start: number, end: number): IpPlace {
  if (uint16(bytes, start + 2) !== TZSP_ETHERNET) return 'TZSP without Ethernet';
  let at = start + 4;
  while (at < end && bytes[at] !== TZSP_END) at += bytes[at] === TZSP_PADDING ? 1 : 2 + uint8(bytes, at + 1);
  return ipInEthernet(bytes, at + 1, end);
}
