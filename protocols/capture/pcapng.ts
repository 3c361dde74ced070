import { FormatError } from '../format-error.js';
import { Frame, uint16, uint32, uint8, type Attachment, type CaptureInterface, type Format } from './frame.js';
import {
  BLOCK,
  BYTE_ORDER_MAGIC,
  DIRECTION_FLAGS,
  HASHES_COMMENT,
  OPTION,
  padded,
  PEER_COMMENT,
  RECORDING_DESCRIPTION,
} from './pcapng-format.js';

interface Interface extends CaptureInterface {
  snapLength: number;
  toMicroseconds(high: number, low: number): number;
}

/** A block's type and its length, which stands at both ends. */
const FRAMING_BYTES = 12;
const MAX_PACKET_BLOCK_BYTES = 16 * 2 ** 20;
/** Other blocks may hold a large torrent's file list, or a day of TLS keys. */
const MAX_BLOCK_BYTES = 256 * 2 ** 20;
const MAX_INTERFACES = 65_536;
const PEER_PATTERN = new RegExp(`^${PEER_COMMENT}([0-9a-f]{16})$`);
const HASHES_PATTERN = new RegExp(`^${HASHES_COMMENT}([0-9a-f]{16}),([0-9a-f]{16}),([0-9a-f]{16})$`);

export function startsPcapng(bytes: Buffer, at: number): boolean {
  return uint32(bytes, at) === BLOCK.section;
}

/** Each section has its own byte order and interfaces. Blocks of other types are skipped. */
export class PcapngFormat implements Format {
  private readonly frame = new Frame();
  private littleEndian = true;
  private interfaces: Interface[] = [];

  measure(bytes: Buffer, at: number): number {
    if (bytes.length - at < FRAMING_BYTES) return FRAMING_BYTES;
    if (startsPcapng(bytes, at)) {
      this.littleEndian = uint32(bytes, at + 8, true) === BYTE_ORDER_MAGIC;
      if (this.word(bytes, at + 8) !== BYTE_ORDER_MAGIC) throw new FormatError('a section has no byte-order mark');
    }
    const length = this.word(bytes, at + 4);
    const longest = this.word(bytes, at) === BLOCK.packet ? MAX_PACKET_BLOCK_BYTES : MAX_BLOCK_BYTES;
    if (length < FRAMING_BYTES || length % 4 !== 0 || length > longest) {
      throw new FormatError(`a block claims to be ${length} bytes long`);
    }
    return length;
  }

  read(bytes: Buffer, at: number, length: number): Frame | Attachment | undefined {
    const body = at + 8;
    const end = at + length - 4;
    if (this.word(bytes, end) !== length) throw new FormatError("a block's two lengths differ");
    switch (this.word(bytes, at)) {
      case BLOCK.packet:
        return this.readPacket(bytes, body, end, this.word(bytes, body));
      case BLOCK.oldPacket:
        return this.readPacket(bytes, body, end, uint16(bytes, body, this.littleEndian));
      case BLOCK.simplePacket:
        return this.readSimplePacket(bytes, body, end);
      case BLOCK.attachment:
        return this.readAttachment(bytes, body, end);
      case BLOCK.interface:
        return void this.readInterface(bytes, body, end);
      case BLOCK.section:
        return void this.readSection(bytes, body);
    }
    return undefined;
  }

  private readSection(bytes: Buffer, body: number): void {
    const version = uint16(bytes, body + 4, this.littleEndian);
    if (version !== 1) throw new FormatError(`pcapng version ${version} is unknown`);
    this.interfaces = [];
  }

  private readInterface(bytes: Buffer, body: number, end: number): void {
    if (this.interfaces.length === MAX_INTERFACES) throw new FormatError(`more than ${MAX_INTERFACES} interfaces`);
    let [resolution, offset, isRecording] = [6, 0, false];
    this.eachOption(bytes, within(body + 8, end), end, (code, at, length) => {
      if (code === OPTION.timeResolution && length === 1) resolution = uint8(bytes, at);
      if (code === OPTION.timeOffset && length === 8) {
        offset = Number(this.littleEndian ? bytes.readBigInt64LE(at) : bytes.readBigInt64BE(at)) * 1e6;
      }
      if (code === OPTION.interfaceDescription) {
        isRecording = bytes.toString('latin1', at, at + length) === RECORDING_DESCRIPTION;
      }
    });
    const convert = timeConverter(resolution);
    this.interfaces.push({
      linkType: uint16(bytes, body, this.littleEndian),
      isRecording,
      snapLength: this.word(bytes, body + 4) || Infinity,
      toMicroseconds: (high, low) => convert(high, low) + offset,
    });
  }

  private readPacket(bytes: Buffer, body: number, end: number, interfaceId: number): Frame {
    const source = this.interfaceOf(interfaceId);
    const length = this.word(bytes, body + 12);
    const options = within(body + 20 + padded(length), end);
    const frame = this.fill(source, bytes, body + 20, length, this.word(bytes, body + 16));
    frame.time = source.toMicroseconds(this.word(bytes, body + 4), this.word(bytes, body + 8));
    if (options < end) this.eachOption(bytes, options, end, this.readPacketOption);
    return frame;
  }

  private readonly readPacketOption = (code: number, at: number, length: number): void => {
    const { frame } = this;
    if (code === OPTION.packetFlags && length === 4) {
      const flag = this.word(frame.bytes, at) & 3;
      frame.direction = flag === DIRECTION_FLAGS.in ? 'in' : flag === DIRECTION_FLAGS.out ? 'out' : 'unknown';
    } else if (code === OPTION.comment && frame.interface.isRecording) {
      const comment = frame.bytes.toString('latin1', at, at + length);
      frame.peer ??= PEER_PATTERN.exec(comment)?.[1];
      frame.hashes ??= HASHES_PATTERN.exec(comment)?.slice(1) as Frame['hashes'];
    }
  };

  /** It has no time, and so keeps that of the packet before it. */
  private readSimplePacket(bytes: Buffer, body: number, end: number): Frame {
    const source = this.interfaceOf(0);
    const original = this.word(bytes, body);
    const length = Math.min(original, source.snapLength);
    within(body + 4 + length, end);
    return this.fill(source, bytes, body + 4, length, original);
  }

  private readAttachment(bytes: Buffer, body: number, end: number): Attachment | undefined {
    // In anyone else's file, a type for local use means something else.
    if (!this.interfaces[0]?.isRecording) return undefined;
    const content = bytes.subarray(body + 16, within(body + 16 + this.word(bytes, body + 12), end));
    const time = this.word(bytes, body) * 2 ** 32 + this.word(bytes, body + 4);
    return { time, tag: this.word(bytes, body + 8), content };
  }

  private fill(source: Interface, bytes: Buffer, start: number, length: number, original: number): Frame {
    const { frame } = this;
    frame.interface = source;
    frame.bytes = bytes;
    frame.start = start;
    frame.end = start + length;
    frame.isCut = original > length;
    frame.hasOtherInterfaces = this.interfaces.length > 1 && !source.isRecording;
    frame.direction = 'unknown';
    frame.peer = frame.hashes = undefined;
    return frame;
  }

  private interfaceOf(id: number): Interface {
    const found = this.interfaces[id];
    if (!found) throw new FormatError(`a packet is from interface ${id}, which the file doesn't describe`);
    return found;
  }

  private eachOption(
    bytes: Buffer,
    at: number,
    end: number,
    visit: (code: number, at: number, length: number) => void,
  ): void {
    while (at < end) {
      const code = uint16(bytes, at, this.littleEndian);
      const length = uint16(bytes, at + 2, this.littleEndian);
      if (code === OPTION.end) return;
      const next = within(at + 4 + padded(length), end);
      visit(code, at + 4, length);
      at = next;
    }
  }

  private word(bytes: Buffer, at: number): number {
    return uint32(bytes, at, this.littleEndian);
  }
}

function within(offset: number, end: number): number {
  if (offset > end) throw new FormatError('a block is too short for its content');
  return offset;
}

/** Ticks are 10^-n seconds or, with the top bit set, 2^-n. The two usual cases stay exact without BigInt. */
function timeConverter(resolution: number): Interface['toMicroseconds'] {
  if (resolution === 6) return (high, low) => high * 2 ** 32 + low;
  // 2^32 = 4294967 * 1000 + 296
  if (resolution === 9) return (high, low) => high * 4_294_967 + Math.floor((high * 296 + low) / 1000);
  const ticksPerSecond = (resolution & 0x80 ? 2n : 10n) ** BigInt(resolution & 0x7f);
  return (high, low) => Number((((BigInt(high) << 32n) + BigInt(low)) * 1_000_000n) / ticksPerSecond);
}
