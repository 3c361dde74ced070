import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Traffic } from '../../events/index.js';
import type { Outlet } from '../../engine/source.js';
import { every, type Clock } from '../../base/clock.js';
import type { Message } from '../../protocols/krpc.js';

export const trafficOption = z
  .boolean()
  .default(false)
  .describe('Also give `traffic` events: messages a minute by method, direction, address family and client');

/** A parsed message fits this, and a sender can state it without parsing what it has just encoded. */
export interface MessageSort {
  type: Message['type'];
  method?: string;
  client: string;
}

export interface CountedPacket {
  /** Microseconds since 1970. */
  time: number;
  direction: Traffic['direction'];
  family: Traffic['family'];
  /** Or a way to get it, since only a few of each minute are read. */
  datagram: Buffer | (() => Buffer);
  message: MessageSort;
}

interface Minute {
  start: number;
  observer: string;
  tallies: Map<number, Traffic>;
  marked: number;
  markedSecond: number;
}

export const MINUTE_MICROSECONDS = 60_000_000;
const METHODS = ['get_peers', 'find_node', 'ping', 'announce_peer', 'sample_infohashes', 'get', 'put', 'vote'];
const SORTS = [...METHODS, 'other', 'reply', 'error'];
const DIRECTIONS = { in: 0, out: 1, unknown: 2 };
/** Senders choose their client code. Past this many sorts in a minute, new codes count as `other`. */
const MAX_SORTS = 2000;
/** Captures are not strictly in order. A minute that comes back after this many others starts a new count. */
const OPEN_MINUTES = 8;
/** Of a captured minute's messages, so many are all marked. After them only the first of each second and sort is. */
const ALL_MARKED = 256;
const LIVE_REPORT_MS = 10_000;

/** Counts DHT messages by minute and sort. The same packets in the same order always give the same counts. */
export class TrafficCounter {
  private readonly minutes = new Map<number, Minute>();
  private readonly changed = new Set<Traffic>();
  private current: Minute | undefined;

  /** Marks let the store tell that two files, such as a capture and an excerpt of it, hold the same traffic. */
  constructor(private readonly marks = true) {}

  count(packet: CountedPacket): void {
    const minute = this.minuteOf(packet);
    const tally = tallyOf(minute, packet, packet.message.client);
    const second = Math.floor((packet.time - minute.start) / 1e6);
    tally.by_second[second] = (tally.by_second[second] ?? 0) + 1;
    if (this.marks && (minute.marked < ALL_MARKED || second > minute.markedSecond || tally.messages === 0)) {
      (tally.marks ??= []).push(parseInt(hashOf(packet).slice(0, 12), 16));
      minute.marked++;
      minute.markedSecond = Math.max(second, minute.markedSecond);
    }
    tally.messages++;
    this.changed.add(tally);
  }

  /** For a packet that is left out. It may still be the one that names its minute's observer. */
  skip(packet: CountedPacket): void {
    this.minuteOf(packet);
  }

  /** The counts that have grown since the last call. */
  takeChanged(): Traffic[] {
    const events = [...this.changed].map((tally) => ({
      ...tally,
      by_second: [...tally.by_second],
      ...(tally.marks && { marks: [...tally.marks] }),
    }));
    this.changed.clear();
    return events;
  }

  private minuteOf(packet: CountedPacket): Minute {
    const { time } = packet;
    const { current, minutes } = this;
    if (current && time >= current.start && time < current.start + MINUTE_MICROSECONDS) return current;
    const start = time - (time % MINUTE_MICROSECONDS);
    let minute = minutes.get(start);
    if (!minute) {
      minute = { start, observer: hashOf(packet), tallies: new Map(), marked: 0, markedSecond: -1 };
      const [oldest] = minutes.keys();
      if (oldest !== undefined && minutes.size === OPEN_MINUTES) minutes.delete(oldest);
      minutes.set(start, minute);
    }
    return (this.current = minute);
  }
}

/** A counter that emits what has changed every few seconds, and once more when the source is told to end. */
export function countLiveTraffic(outlet: Pick<Outlet<Traffic>, 'emit' | 'signal'>, clock: Clock): LiveTraffic {
  const counter = new TrafficCounter(false);
  const report = (): void => counter.takeChanged().forEach((event) => outlet.emit(event));
  const stopReporting = every(clock, LIVE_REPORT_MS, report);
  const close = (): void => {
    outlet.signal.removeEventListener('abort', close);
    stopReporting();
    report();
  };
  outlet.signal.addEventListener('abort', close);
  if (outlet.signal.aborted) close();
  return { count: (packet) => counter.count(packet), close };
}

export interface LiveTraffic {
  count(packet: CountedPacket): void;
  /** For a source that ends by itself or crashes. Calling it again does no harm. */
  close(): void;
}

function hashOf({ time, datagram }: CountedPacket): string {
  const bytes = typeof datagram === 'function' ? datagram() : datagram;
  return createHash('sha256').update(String(time)).update(bytes).digest('hex').slice(0, 16);
}

function tallyOf(minute: Minute, packet: CountedPacket, client: string): Traffic {
  const { direction, family, message } = packet;
  const sort = sortOf(message);
  // A number, because building a string for each message would cost more than all the rest.
  const clientCode = client.length > 2 ? 1 : (client.charCodeAt(0) << 8) | client.charCodeAt(1);
  const key = (clientCode << 8) | (sort << 3) | (DIRECTIONS[direction] << 1) | (family === 'ipv6' ? 1 : 0);
  let tally = minute.tallies.get(key);
  if (tally) return tally;
  if (minute.tallies.size >= MAX_SORTS && client !== 'other') return tallyOf(minute, packet, 'other');
  const { start: time, observer } = minute;
  const [method = 'other', by_second] = [SORTS[sort], new Array<number>(60).fill(0)];
  tally = { type: 'traffic', time, observer, method, direction, family, client, messages: 0, by_second };
  minute.tallies.set(key, tally);
  return tally;
}

function sortOf({ type, method = '' }: MessageSort): number {
  if (type !== 'query') return type === 'reply' ? METHODS.length + 1 : METHODS.length + 2;
  const known = METHODS.indexOf(method);
  return known === -1 ? METHODS.length : known;
}
