export type Direction = 'in' | 'out' | 'unknown';

export interface CaptureInterface {
  readonly linkType: number;
  /** Written by `weir run --record`. */
  readonly isRecording: boolean;
}

/** One captured packet. A reader fills the same object each time, and its bytes belong to the chunk being read. */
export class Frame {
  bytes: Buffer = Buffer.alloc(0);
  start = 0;
  end = 0;
  /** Microseconds since 1970. */
  time = 0;
  /** The packet was longer than what the capture kept of it. */
  isCut = false;
  /** The file describes other interfaces too, which may have seen the same packet. */
  hasOtherInterfaces = false;
  direction: Direction = 'unknown';
  interface: CaptureInterface = { linkType: 0, isRecording: false };
  /** In a recording, the `peer` of the sightings that the packet gave. */
  peer: string | undefined = undefined;
  /** In a recording, the keyed hashes of the packet's sender, its subnet and its receiver. */
  hashes: [string, string, string] | undefined = undefined;
}

/** What a recording holds besides packets. */
export interface Attachment {
  time: number;
  tag: number;
  content: Buffer;
}

/** A capture file format: a run of records, each of which starts by saying how long it is. */
export interface Format {
  /** The length of the record at `at` or, while too little of it is there to tell, how much it takes to tell. */
  measure(bytes: Buffer, at: number): number;
  /** Reads a whole record. Headers give nothing. */
  read(bytes: Buffer, at: number, length: number): Frame | Attachment | undefined;
}

// Buffer's own readers check their arguments on every call, which shows at a million packets a second.
export function uint8(bytes: Buffer, at: number): number {
  return bytes[at] ?? 0;
}

export function uint16(bytes: Buffer, at: number, littleEndian = false): number {
  const first = uint8(bytes, at);
  const second = uint8(bytes, at + 1);
  return littleEndian ? (second << 8) | first : (first << 8) | second;
}

export function uint32(bytes: Buffer, at: number, littleEndian = false): number {
  const first = uint16(bytes, at, littleEndian);
  const second = uint16(bytes, at + 2, littleEndian);
  return littleEndian ? second * 0x10000 + first : first * 0x10000 + second;
}
