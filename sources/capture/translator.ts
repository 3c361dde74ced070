import type { DhtMessage, Sighting, Torrent, Traffic } from '../../events/index.js';
import type { Datagrams } from '../../protocols/capture/datagrams.js';
import type { CaptureInterface, Direction } from '../../protocols/capture/frame.js';
import { messageOf } from '../../protocols/krpc.js';
import { MessageMaker } from '../../services/dht-events/message-maker.js';
import { sightingsOf } from '../../services/dht-events/sightings-of.js';
import { MINUTE_MICROSECONDS, TrafficCounter, type CountedPacket } from '../../services/dht-events/traffic-counter.js';
import type { Dissection, Hashing } from './dissection.js';
import type { Finds, Sifter } from './sifter.js';

export type CaptureEvent = Sighting | Torrent | Traffic | DhtMessage;

export interface TranslatorOptions extends Hashing {
  traffic: boolean;
}

/** If many events are alive at a garbage collection, V8 takes all later ones for long-lived, which costs a fifth of the speed. */
const EVENTS_PER_TICKET = 256;

/** Turns what a sifter has found into events, and completes its counts. Only the records decide the result: it has no clock. */
export class Translator {
  readonly messages: MessageMaker | undefined;
  private events: CaptureEvent[] = [];
  private fileTraffic = new TrafficCounter();
  /** A recording has an interface for each live source, and each counted on its own. */
  private readonly recordedTraffic = new WeakMap<CaptureInterface, TrafficCounter>();
  private readonly unreported = new Set<TrafficCounter>();
  private minute = 0;

  constructor(
    private readonly options: TranslatorOptions,
    private readonly sifter: Sifter,
  ) {
    this.messages = options.messages ? new MessageMaker(options.peerKey) : undefined;
  }

  /** A few hundred events at a time. */
  *translate({ datagrams, torrents }: Finds, dissection: Dissection): Generator<CaptureEvent[]> {
    for (let row = 0; row <= datagrams.count; row++) {
      const before = torrents.get(row);
      if (before) this.addTorrents(before);
      if (row < datagrams.count) this.addDatagram(datagrams, dissection, row);
      if (row === datagrams.count || this.events.length >= EVENTS_PER_TICKET) yield this.takeEvents();
    }
  }

  /** Gives a file's last counts. The next is counted afresh, so that files give the same counts together as one at a time. */
  endFile(): CaptureEvent[] {
    this.reportTraffic();
    this.fileTraffic = new TrafficCounter();
    return this.takeEvents();
  }

  private takeEvents(): CaptureEvent[] {
    const { events } = this;
    this.events = [];
    return events;
  }

  private addTorrents(torrents: readonly Torrent[]): void {
    this.events.push(...torrents);
    this.sifter.totals.torrents += torrents.length;
  }

  private addDatagram(datagrams: Datagrams, dissection: Dissection, row: number): void {
    const { sifter, messages, events } = this;
    const fields = dissection.fieldsAt(row);
    const { type } = fields;
    const packets = datagrams.packets[row] as number;
    if (!type) return void (sifter.tally.malformed += packets);
    sifter.tally.dht += packets;
    const time = datagrams.times[row] as number;
    const direction = datagrams.directions[row] as Direction;
    const source = datagrams.interfaces[row] as CaptureInterface;
    const isInSpan = sifter.isInSpan(time);
    if (this.options.traffic) {
      const message = { type, method: fields.method, client: fields.client };
      const datagram = (): Buffer => datagrams.payload(row);
      this.countTraffic({ time, direction, family: datagrams.family(row), datagram, message }, source, isInSpan);
    }
    // A recording has a `peer` for each packet that gave sightings in its run.
    const noted = datagrams.notes.get(row);
    const givesSightings = isInSpan && fields.namesHashes && (noted?.peer !== undefined || !source.isRecording);
    const message = givesSightings || messages ? messageOf(fields) : undefined;
    if (!message) return;
    const from = datagrams.sender(row);
    if (givesSightings) {
      const sightings = sightingsOf(message, from, time, noted?.peer ?? dissection.peerAt(row));
      for (const sighting of sightings) events.push(sighting);
      sifter.totals.sightings += sightings.length;
    }
    if (!messages) return;
    const hashes = noted?.hashes ?? dissection.hashesAt(row);
    const event = messages.eventOf({ time, direction, from, to: datagrams.receiver(row), message, hashes });
    if (isInSpan) events.push(event);
  }

  private countTraffic(packet: CountedPacket, source: CaptureInterface, isInSpan: boolean): void {
    const minute = Math.floor(packet.time / MINUTE_MICROSECONDS);
    if (minute !== this.minute) this.reportTraffic();
    this.minute = minute;
    const counter = this.counterOf(source);
    if (!isInSpan) return counter.skip(packet);
    counter.count(packet);
    this.unreported.add(counter);
  }

  private counterOf(source: CaptureInterface): TrafficCounter {
    if (!source.isRecording) return this.fileTraffic;
    let counter = this.recordedTraffic.get(source);
    if (!counter) {
      this.reportTraffic();
      this.recordedTraffic.set(source, (counter = new TrafficCounter()));
    }
    return counter;
  }

  private reportTraffic(): void {
    for (const counter of this.unreported) this.events.push(...counter.takeChanged());
    this.unreported.clear();
  }
}
