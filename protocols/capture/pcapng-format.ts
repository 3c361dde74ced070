/** The numbers of the pcapng format that Weir reads or writes. */
export const BLOCK = {
  section: 0x0a0d0d0a,
  interface: 1,
  oldPacket: 2,
  simplePacket: 3,
  packet: 6,
  /** Weir's own, from the range for local use, which other readers skip: a time, a tag, a length and the content. */
  attachment: 0x80574952,
} as const;

export const OPTION = {
  end: 0,
  comment: 1,
  packetFlags: 2,
  interfaceName: 2,
  interfaceDescription: 3,
  application: 4,
  timeResolution: 9,
  timeOffset: 14,
} as const;

export const BYTE_ORDER_MAGIC = 0x1a2b3c4d;
export const DIRECTION_FLAGS = { in: 1, out: 2 } as const;
export const ATTACHMENT = { info: 1, event: 2 } as const;

/** Describes the interfaces of a recording. On them, only a packet with a `peer=` comment gives sightings. */
export const RECORDING_DESCRIPTION = 'Weir DHT recording';
export const PEER_COMMENT = 'peer=';
/** Followed by the hashes of the sender, its subnet and the receiver, where the run gave `message` events. */
export const HASHES_COMMENT = 'hashes=';
export const REFUSED_COMMENT = 'refused';

export function padded(length: number): number {
  return Math.ceil(length / 4) * 4;
}
