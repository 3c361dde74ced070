import { randomInt } from 'node:crypto';
import type { Clock } from '../../base/clock.js';
import type { Link, LinkListener } from './link.js';
import { DATA, encodeUtpPacket, FIN, RESET, STATE, SYN, type UtpPacket } from './utp-packet.js';

const WINDOW_BYTES = 256 * 1024;
/** How many packets past a lost one are kept. */
const WINDOW_PACKETS = 512;
const MAX_PAYLOAD_BYTES = 1200;
const FIRST_RESEND_MS = 1000;
const REMINDER_MS = 300;
const NOTHING = Buffer.alloc(0);

type Outgoing = Pick<UtpPacket, 'type' | 'sequence' | 'payload'>;

/**
 * The dialling side of a uTP connection. It only ever has a handshake or a few requests in flight, so it needs no
 * congestion control of its own; it reports delays and losses so that the peer's works. The caller sets the deadline.
 */
export class UtpConnection implements Link {
  private state: 'dialling' | 'open' | 'closed' = 'dialling';
  private nextSequence = randomInt(0x10000);
  private readonly unacknowledged: Outgoing[] = [];
  private resendMs = FIRST_RESEND_MS;
  private cancelResend: (() => void) | undefined;
  /** The last packet received with none missing before it. */
  private received = 0;
  private readonly early = new Map<number, UtpPacket>();
  private earlyBytes = 0;
  private delay = 0;
  private owesAcknowledgement = false;
  private cancelReminder: (() => void) | undefined;

  /** The peer's packets carry `id`, and ours after the first `id + 1`. */
  constructor(
    private readonly id: number,
    private readonly clock: Clock,
    private readonly socket: { send(bytes: Buffer): void; release(): void },
    private readonly listener: LinkListener,
  ) {
    this.sendReliably(SYN, NOTHING);
  }

  write(bytes: Buffer): void {
    for (let at = 0; at < bytes.length; at += MAX_PAYLOAD_BYTES) {
      this.sendReliably(DATA, bytes.subarray(at, at + MAX_PAYLOAD_BYTES));
    }
  }

  close(): void {
    if (this.state === 'closed') return;
    // Unlike a FIN, a reset leaves the peer nothing to send again.
    if (this.state === 'open') this.send({ type: RESET, sequence: this.nextSequence, payload: NOTHING });
    this.state = 'closed';
    this.cancelResend?.();
    this.cancelReminder?.();
    this.socket.release();
  }

  receive(packet: UtpPacket): void {
    if (packet.type === RESET) return this.listener.ended(this.state === 'open' ? 'hung up' : 'refused');
    this.delay = (microseconds() - packet.sentAt) >>> 0;
    this.forgetAcknowledged(packet.acknowledged);
    if (this.state === 'dialling') {
      if (this.unacknowledged.length > 0) return;
      this.state = 'open';
      // The answer to a SYN carries the number that the peer's first data will have.
      this.received = wrap(packet.sequence - 1);
      this.listener.opened();
    }
    if (packet.type === DATA || packet.type === FIN) this.accept(packet);
  }

  private accept(packet: UtpPacket): void {
    this.acknowledgeSoon();
    const ahead = wrap(packet.sequence - this.received - 1);
    if (ahead >= WINDOW_PACKETS || this.early.has(packet.sequence)) return;
    if (ahead > 0 && this.earlyBytes + packet.payload.length > WINDOW_BYTES) return;
    this.early.set(packet.sequence, packet);
    this.earlyBytes += packet.payload.length;
    while (this.state === 'open') {
      const next = this.early.get(wrap(this.received + 1));
      if (!next) return;
      this.early.delete(next.sequence);
      this.earlyBytes -= next.payload.length;
      this.received = next.sequence;
      if (next.payload.length > 0) this.listener.data(next.payload);
      if (next.type === FIN && this.state === 'open') this.listener.ended('hung up');
    }
  }

  /** One acknowledgement covers all that a turn of the event loop has read. */
  private acknowledgeSoon(): void {
    if (this.owesAcknowledgement) return;
    this.owesAcknowledgement = true;
    setImmediate(() => {
      if (!this.owesAcknowledgement || this.state !== 'open') return;
      this.acknowledge();
      // libtorrent gives up in silence on a packet that it has sent three times, so one lost answer can end it all.
      this.cancelReminder?.();
      if (this.early.size > 0) this.cancelReminder = this.clock.after(REMINDER_MS, () => this.acknowledge());
    });
  }

  private acknowledge(): void {
    this.send({ type: STATE, sequence: this.nextSequence, payload: NOTHING });
  }

  private forgetAcknowledged(acknowledged: number): void {
    const count = this.unacknowledged.findIndex(({ sequence }) => sequence === acknowledged) + 1;
    if (count === 0) return;
    this.unacknowledged.splice(0, count);
    this.resendMs = FIRST_RESEND_MS;
    this.scheduleResend();
  }

  private sendReliably(type: number, payload: Buffer): void {
    if (this.state === 'closed') return;
    const packet = { type, sequence: this.nextSequence, payload };
    this.nextSequence = wrap(this.nextSequence + 1);
    if (this.unacknowledged.push(packet) === 1) this.scheduleResend();
    this.send(packet);
  }

  private scheduleResend(): void {
    this.cancelResend?.();
    if (this.unacknowledged.length === 0) return;
    this.cancelResend = this.clock.after(this.resendMs, () => {
      this.resendMs *= 2;
      this.scheduleResend();
      for (const packet of this.unacknowledged.slice(0, 8)) this.send(packet);
    });
  }

  private send({ type, sequence, payload }: Outgoing): void {
    this.owesAcknowledgement = false;
    const packet = {
      type,
      connection: type === SYN ? this.id : this.id + 1,
      sentAt: microseconds(),
      delay: this.delay,
      window: WINDOW_BYTES - this.earlyBytes,
      sequence,
      acknowledged: this.received,
      payload,
    };
    this.socket.send(encodeUtpPacket(packet, this.early.size > 0 ? this.selectiveAck() : undefined));
  }

  private selectiveAck(): Buffer {
    const bits = [...this.early.keys()].map((sequence) => wrap(sequence - this.received - 2));
    // A bit out of range belongs to the packet that is about to be delivered.
    const ahead = bits.filter((bit) => bit < WINDOW_PACKETS);
    const mask = Buffer.alloc(4 * ((Math.max(0, ...ahead) >> 5) + 1));
    for (const bit of ahead) mask[bit >> 3]! |= 1 << (bit & 7);
    return mask;
  }
}

function wrap(sequence: number): number {
  return sequence & 0xffff;
}

/** Finer than `Clock`, and only ever compared with itself. */
function microseconds(): number {
  return (performance.now() * 1000) >>> 0;
}
