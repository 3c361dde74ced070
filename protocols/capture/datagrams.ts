import type { Endpoint } from '../endpoint.js';
import { addressText } from './address-text.js';
import { uint16, type CaptureInterface, type Direction, type Frame } from './frame.js';
import type { IpPacket } from './ip.js';

export const UDP_HEADER_BYTES = 8;

/** A datagram's row of `cells`. `BYTES` and `HEADER` are indexes into `buffers`. */
const [BYTES, START, END, HEADER, ADDRESSES_AT, ADDRESS_BYTES, CELLS] = [0, 1, 2, 3, 4, 5, 6];

/** Where the payloads and addresses of some datagrams lie. Another thread can be given `buffers` and `cells`. */
export class Places {
  constructor(
    readonly buffers: Buffer[] = [],
    public cells = new Int32Array(16 * CELLS),
    public count = 0,
  ) {}

  /** It holds the payload from `start` to `end`, and the UDP header before that. */
  bytes(row: number): Buffer {
    return this.buffers[this.cell(row, BYTES)] as Buffer;
  }

  start(row: number): number {
    return this.cell(row, START);
  }

  end(row: number): number {
    return this.cell(row, END);
  }

  payload(row: number): Buffer {
    return this.bytes(row).subarray(this.start(row), this.end(row));
  }

  family(row: number): IpPacket['family'] {
    return this.cell(row, ADDRESS_BYTES) === 4 ? 'ipv4' : 'ipv6';
  }

  sender(row: number): Endpoint {
    return this.endpoint(row, 0);
  }

  receiver(row: number): Endpoint {
    return this.endpoint(row, 1);
  }

  protected addPlace(ip: IpPacket, end: number): void {
    const at = this.count++ * CELLS;
    if (at === this.cells.length) {
      const longer = new Int32Array(4 * at);
      longer.set(this.cells);
      this.cells = longer;
    }
    const { cells } = this;
    cells[at + HEADER] = this.indexOf(ip.header);
    cells[at + ADDRESSES_AT] = ip.addressesAt;
    cells[at + ADDRESS_BYTES] = ip.addressBytes;
    cells[at + BYTES] = this.indexOf(ip.bytes);
    cells[at + START] = ip.start + UDP_HEADER_BYTES;
    cells[at + END] = end;
  }

  /** Nearly all lie in one chunk of the file. */
  private indexOf(bytes: Buffer): number {
    const { buffers } = this;
    return (buffers.at(-1) === bytes ? buffers.length : buffers.push(bytes)) - 1;
  }

  private endpoint(row: number, index: number): Endpoint {
    const [header, size] = [this.buffers[this.cell(row, HEADER)] as Buffer, this.cell(row, ADDRESS_BYTES)];
    return {
      address: addressText(header, this.cell(row, ADDRESSES_AT) + index * size, size),
      port: uint16(this.bytes(row), this.start(row) - UDP_HEADER_BYTES + 2 * index),
    };
  }

  private cell(row: number, cell: number): number {
    return this.cells[row * CELLS + cell] as number;
  }
}

/** UDP datagrams that start as DHT messages do. They are kept in columns, since waiting objects slow garbage collection. */
export class Datagrams extends Places {
  /** Microseconds since 1970. */
  readonly times: number[] = [];
  /** How many frames each counts as. */
  readonly packets: number[] = [];
  readonly directions: Direction[] = [];
  readonly interfaces: CaptureInterface[] = [];
  /** What a recording has noted, by row. */
  readonly notes = new Map<number, Pick<Frame, 'peer' | 'hashes'>>();

  add(frame: Frame, ip: IpPacket, end: number, packets: number): void {
    const { peer, hashes } = frame;
    if (peer !== undefined || hashes) this.notes.set(this.count, { peer, hashes });
    this.times.push(frame.time);
    this.packets.push(packets);
    this.directions.push(frame.direction);
    this.interfaces.push(frame.interface);
    this.addPlace(ip, end);
  }
}
