import { FormatError } from '../format-error.js';
import { Frame, uint16, uint32, type Format } from './frame.js';
import { isKnownLink, unknownLink } from './link.js';

/** FRITZ!Box routers write the modified form, whose packet headers also name an interface and a protocol. */
const [MICROSECOND_MAGIC, NANOSECOND_MAGIC, MODIFIED_MAGIC] = [0xa1b2c3d4, 0xa1b23c4d, 0xa1b2cd34];
const [FILE_HEADER_BYTES, PACKET_HEADER_BYTES, MODIFIED_HEADER_BYTES] = [24, 16, 24];
/** tcpdump's snap length. A longer packet is damage, unless the file's header allows it. */
const USUAL_PACKET_BYTES = 262_144;
const MAX_PACKET_BYTES = 16 * 2 ** 20;

export function startsPcap(bytes: Buffer, at: number): boolean {
  return isMagic(uint32(bytes, at)) || isMagic(uint32(bytes, at, true));
}

/** The classic format, in either byte order. A header may come again, as it does from `cat a.pcap b.pcap`. */
export class PcapFormat implements Format {
  private readonly frame = new Frame();
  private littleEndian = true;
  private ticksPerMicrosecond = 1;
  private headerBytes = PACKET_HEADER_BYTES;
  private longestPacket: number | undefined;

  measure(bytes: Buffer, at: number): number {
    if (this.longestPacket === undefined) return FILE_HEADER_BYTES;
    if (bytes.length - at < PACKET_HEADER_BYTES) return PACKET_HEADER_BYTES;
    if (isFileHeader(bytes, at)) return FILE_HEADER_BYTES;
    const length = uint32(bytes, at + 8, this.littleEndian);
    if (length > this.longestPacket) throw new FormatError(`a packet claims to be ${length} bytes long`);
    return this.headerBytes + length;
  }

  read(bytes: Buffer, at: number, length: number): Frame | undefined {
    if (this.longestPacket === undefined || isFileHeader(bytes, at)) return void this.readFileHeader(bytes, at);
    const { frame, littleEndian } = this;
    const fraction = Math.floor(uint32(bytes, at + 4, littleEndian) / this.ticksPerMicrosecond);
    frame.time = uint32(bytes, at, littleEndian) * 1e6 + fraction;
    frame.bytes = bytes;
    frame.start = at + this.headerBytes;
    frame.end = at + length;
    frame.isCut = uint32(bytes, at + 12, littleEndian) > length - this.headerBytes;
    frame.direction = 'unknown';
    return frame;
  }

  private readFileHeader(bytes: Buffer, at: number): void {
    const littleEndian = (this.littleEndian = isMagic(uint32(bytes, at, true)));
    const magic = uint32(bytes, at, littleEndian);
    this.ticksPerMicrosecond = magic === NANOSECOND_MAGIC ? 1000 : 1;
    this.headerBytes = magic === MODIFIED_MAGIC ? MODIFIED_HEADER_BYTES : PACKET_HEADER_BYTES;
    const snapLength = uint32(bytes, at + 16, littleEndian);
    this.longestPacket = Math.min(Math.max(snapLength, USUAL_PACKET_BYTES), MAX_PACKET_BYTES);
    // The upper half describes a frame check sequence, which the IP length leaves out anyway.
    const linkType = uint32(bytes, at + 20, littleEndian) & 0xffff;
    if (!isKnownLink(linkType)) throw new FormatError(unknownLink(linkType));
    this.frame.interface = { linkType, isRecording: false };
  }
}

function isMagic(word: number): boolean {
  return word === MICROSECOND_MAGIC || word === NANOSECOND_MAGIC || word === MODIFIED_MAGIC;
}

/** The magic alone is also a second in the year 2055, so the version, 2.4, has to follow. */
function isFileHeader(bytes: Buffer, at: number): boolean {
  // Every magic has 0xa1 at one end, and few packets' times have.
  if ((bytes[at] !== 0xa1 && bytes[at + 3] !== 0xa1) || !startsPcap(bytes, at)) return false;
  const littleEndian = isMagic(uint32(bytes, at, true));
  return uint16(bytes, at + 4, littleEndian) === 2 && uint16(bytes, at + 6, littleEndian) === 4;
}
