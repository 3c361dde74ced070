// What the summary calls the packets that a replay doesn't read. Most of these names are tunnels that it can't open.

const ETHER_TYPES: Record<number, string> = {
  0x0806: 'ARP',
  0x8863: 'PPPoE discovery',
  0x888e: 'EAPOL',
  0x88cc: 'LLDP',
  0x88e5: 'MACsec',
};
const IP_PROTOCOLS: Record<number, string> = {
  1: 'ICMP',
  2: 'IGMP',
  50: 'IPsec',
  51: 'IPsec',
  58: 'ICMPv6',
  115: 'L2TP',
  132: 'SCTP',
};
const UDP_PORTS = new Map([
  [53, 'DNS'],
  [443, 'QUIC'],
  [1194, 'OpenVPN'],
  [1701, 'L2TP'],
  [1900, 'SSDP'],
  [4500, 'IPsec'],
  [5247, 'CAPWAP'],
  [5353, 'DNS'],
  [6343, 'sFlow'],
  [6771, 'local peer discovery'],
  [51820, 'WireGuard'],
]);
/** Up to here, the field is a frame's length. */
const LONGEST_802_3 = 1500;

export function etherTypeName(type: number): string {
  return type <= LONGEST_802_3
    ? 'IEEE 802.3'
    : (ETHER_TYPES[type] ?? `EtherType 0x${type.toString(16).padStart(4, '0')}`);
}

export function ipProtocolName(protocol: number): string {
  return IP_PROTOCOLS[protocol] ?? `IP protocol ${protocol}`;
}

export function udpServiceName(sourcePort: number, destinationPort: number): string {
  return UDP_PORTS.get(destinationPort) ?? UDP_PORTS.get(sourcePort) ?? 'UDP';
}
