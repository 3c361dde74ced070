import { addressText } from './address-text.js';
import { uint16, uint32, uint8 } from './frame.js';

export const [TCP, UDP] = [6, 17];
const [HOP_BY_HOP, ROUTING, FRAGMENT, AUTHENTICATION, DESTINATION] = [0, 43, 44, 51, 60];

export type Decoded = 'ok' | 'too short' | 'invalid';

/** One IPv4 or IPv6 packet, decoded in place and reused. Checksums are ignored, since offloading leaves them wrong. */
export class IpPacket {
  family: 'ipv4' | 'ipv6' = 'ipv4';
  protocol = 0;
  /** IPv4 calls it the time to live. */
  hopLimit = 0;
  /** Holds the source address at `addressesAt`, and the destination right after it. */
  header: Buffer = Buffer.alloc(0);
  addressesAt = 0;
  /** Holds the payload from `start` to `end`. It differs from `header` once fragments are joined. */
  bytes: Buffer = this.header;
  start = 0;
  end = 0;
  /** The header promises more than is there. */
  isShort = false;
  fragmentId = 0;
  fragmentOffset = 0;
  moreFragments = false;

  get isFragment(): boolean {
    return this.moreFragments || this.fragmentOffset > 0;
  }

  get addressBytes(): number {
    return this.family === 'ipv4' ? 4 : 16;
  }

  decode(bytes: Buffer, at: number, end: number): Decoded {
    if (end - at < 20) return 'too short';
    this.header = this.bytes = bytes;
    const version = uint8(bytes, at) >> 4;
    return version === 4 ? this.decodeV4(bytes, at, end) : version === 6 ? this.decodeV6(bytes, at, end) : 'invalid';
  }

  /** Takes the joined payload of all fragments in place of this one's. */
  replacePayload(payload: Buffer, protocol: number): Decoded {
    this.bytes = payload;
    this.start = this.fragmentOffset = 0;
    this.end = payload.length;
    this.protocol = protocol;
    this.moreFragments = false;
    const decoded = this.family === 'ipv6' ? this.skipExtensions() : 'ok';
    return this.isFragment ? 'invalid' : decoded;
  }

  /** Both addresses, a character a byte, for use in keys. */
  addressKey(): string {
    return this.header.toString('latin1', this.addressesAt, this.addressesAt + 2 * this.addressBytes);
  }

  /** Exactly as a socket would print it, because a sighting's identity depends on the text. */
  sourceAddress(): string {
    return this.addressAt(this.addressesAt);
  }

  destinationAddress(): string {
    return this.addressAt(this.addressesAt + this.addressBytes);
  }

  private addressAt(at: number): string {
    return addressText(this.header, at, this.addressBytes);
  }

  private decodeV4(bytes: Buffer, at: number, end: number): Decoded {
    const headerLength = (uint8(bytes, at) & 15) * 4;
    // Segmentation offload leaves the length at zero.
    const length = uint16(bytes, at + 2) || end - at;
    if (headerLength < 20 || length < headerLength) return 'invalid';
    const fragment = uint16(bytes, at + 6);
    this.family = 'ipv4';
    this.protocol = uint8(bytes, at + 9);
    this.hopLimit = uint8(bytes, at + 8);
    this.addressesAt = at + 12;
    this.fragmentId = uint16(bytes, at + 4);
    this.fragmentOffset = (fragment & 0x1fff) * 8;
    this.moreFragments = (fragment & 0x2000) !== 0;
    this.setPayload(at + headerLength, at + length, end);
    return this.start > end ? 'too short' : 'ok';
  }

  private decodeV6(bytes: Buffer, at: number, end: number): Decoded {
    const start = at + 40;
    if (start > end) return 'too short';
    this.family = 'ipv6';
    this.protocol = uint8(bytes, at + 6);
    this.hopLimit = uint8(bytes, at + 7);
    this.addressesAt = at + 8;
    this.fragmentOffset = 0;
    this.moreFragments = false;
    this.setPayload(start, start + (uint16(bytes, at + 4) || end - start), end);
    return this.skipExtensions();
  }

  private setPayload(start: number, statedEnd: number, capturedEnd: number): void {
    this.start = start;
    this.end = Math.min(statedEnd, capturedEnd);
    this.isShort = statedEnd > capturedEnd;
  }

  /** Stops after a fragment header: what follows it is only a part. */
  private skipExtensions(): Decoded {
    const { bytes } = this;
    while (!this.isFragment) {
      const { protocol, start } = this;
      if (protocol === HOP_BY_HOP || protocol === ROUTING || protocol === DESTINATION) {
        this.start += (uint8(bytes, start + 1) + 1) * 8;
      } else if (protocol === AUTHENTICATION) {
        this.start += (uint8(bytes, start + 1) + 2) * 4;
      } else if (protocol === FRAGMENT) {
        this.start += 8;
        this.fragmentOffset = uint16(bytes, start + 2) & 0xfff8;
        this.moreFragments = (uint8(bytes, start + 3) & 1) !== 0;
        this.fragmentId = uint32(bytes, start + 4);
      } else break;
      if (this.start > this.end) return 'too short';
      this.protocol = uint8(bytes, start);
    }
    return 'ok';
  }
}
