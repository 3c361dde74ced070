import { LRUCache } from 'lru-cache';
import { RejectedError } from '../../base/errors.js';
import { LATEST_TIME } from '../../base/time.js';
import { fromJson, type DhtMessage, type Sighting, type Torrent, type Traffic } from '../../events/index.js';
import { Dissector, type DhtDatagram } from '../../protocols/capture/dissector.js';
import { Frame, type Attachment, type CaptureInterface } from '../../protocols/capture/frame.js';
import { ATTACHMENT } from '../../protocols/capture/pcapng-format.js';
import type { Tally } from '../../protocols/capture/tally.js';
import { FormatError } from '../../protocols/format-error.js';
import type { Endpoint } from '../../protocols/endpoint.js';
import type { Message } from '../../protocols/krpc.js';
import { parseInfo } from '../../protocols/torrent.js';
import { MessageMaker } from '../../services/dht-events/message-maker.js';
import { namesHashes, sightingsOf } from '../../services/dht-events/sightings-of.js';
import { MINUTE_MICROSECONDS, TrafficCounter } from '../../services/dht-events/traffic-counter.js';

export type CaptureEvent = Sighting | Torrent | Traffic | DhtMessage;

export interface TranslatorOptions {
  from: number;
  to: number;
  torrents: boolean;
  traffic: boolean;
  messages: boolean;
  peerKey: string;
  /** Told of metadata that is no torrent. */
  unusable(time: number, error: Error): void;
}

export interface Totals {
  packets: number;
  outsideSpan: number;
  sightings: number;
  torrents: number;
  /** Of all packets, inside the span or not. */
  earliest: number;
  latest: number;
}

/** A torrent fetched again after this many others is given again, which the store takes no notice of. */
const REMEMBERED_TORRENTS = 16_384;

/** Turns a capture's records into events. Only the records decide the result: it has no clock. */
export class Translator {
  readonly totals: Totals = { packets: 0, outsideSpan: 0, sightings: 0, torrents: 0, earliest: Infinity, latest: 0 };
  private readonly dissector = new Dissector((info) => this.addTorrent(() => this.torrentOf(info)));
  private readonly givenTorrents = new LRUCache<string, true>({ max: REMEMBERED_TORRENTS });
  private events: CaptureEvent[] = [];
  private time = 0;
  private fileTraffic = new TrafficCounter();
  /** A recording has an interface for each live source, and each counted on its own. */
  private readonly recordedTraffic = new WeakMap<CaptureInterface, TrafficCounter>();
  private readonly unreported = new Set<TrafficCounter>();
  private minute = 0;

  readonly messages: MessageMaker | undefined;

  constructor(private readonly options: TranslatorOptions) {
    this.messages = options.messages ? new MessageMaker(options.peerKey) : undefined;
  }

  get tally(): Tally {
    return this.dissector.tally;
  }

  /** The events that are not taken yet. */
  get waiting(): number {
    return this.events.length;
  }

  isInSpan(time: number): boolean {
    return time >= this.options.from && time < this.options.to && isPossible(time);
  }

  add(record: Frame | Attachment): void {
    this.time = record.time;
    if (record instanceof Frame) this.addFrame(record);
    else if (record.tag === ATTACHMENT.info) this.addTorrent(() => this.torrentOf(record.content));
    else if (record.tag === ATTACHMENT.event) this.addTorrent(() => recordedTorrent(record.content));
  }

  /** Each file's traffic is counted afresh, so that files give the same counts together as one at a time. */
  endFile(): void {
    this.reportTraffic();
    this.fileTraffic = new TrafficCounter();
  }

  end(): void {
    this.dissector.end();
  }

  takeEvents(): CaptureEvent[] {
    const { events } = this;
    this.events = [];
    return events;
  }

  private addFrame(frame: Frame): void {
    const { totals } = this;
    const { time } = frame;
    totals.packets++;
    if (!isPossible(time)) return void this.tally.malformed++;
    if (time < totals.earliest) totals.earliest = time;
    if (time > totals.latest) totals.latest = time;
    const isInSpan = this.isInSpan(time);
    if (!isInSpan) totals.outsideSpan++;
    // Packets outside the span are followed too: a stream, an exchange or a minute may begin before it.
    const found = this.dissector.dissect(frame, isInSpan ? 1 : 0);
    if (!found) return;
    if (this.options.traffic) this.countTraffic(frame, found, isInSpan);
    const { message } = found;
    const mayGiveSightings = isInSpan && namesHashes(message);
    if (!mayGiveSightings && !this.messages) return;
    const { dissector } = this;
    const from = dissector.sender();
    if (mayGiveSightings) this.addSightings(frame, message, from);
    if (!this.messages) return;
    const { direction, hashes } = frame;
    const event = this.messages.eventOf({
      time,
      direction,
      from,
      to: dissector.receiver(),
      message,
      hashes,
    });
    if (isInSpan) this.events.push(event);
  }

  private addSightings({ time, peer, interface: { isRecording } }: Frame, message: Message, from: Endpoint): void {
    if (isRecording && peer === undefined) return;
    for (const sighting of sightingsOf(message, from, time, this.options.peerKey)) {
      if (peer !== undefined) sighting.peer = peer;
      this.events.push(sighting);
      this.totals.sightings++;
    }
  }

  private countTraffic(frame: Frame, { family, message }: DhtDatagram, isInSpan: boolean): void {
    const { time, direction } = frame;
    const minute = Math.floor(time / MINUTE_MICROSECONDS);
    if (minute !== this.minute) this.reportTraffic();
    this.minute = minute;
    const counter = this.counterOf(frame.interface);
    const packet = { time, direction, family, datagram: this.dissector.datagram, message };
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

  private torrentOf(info: Buffer): Torrent {
    return { type: 'torrent', time: this.time, ...parseInfo(info) };
  }

  private addTorrent(read: () => Torrent): void {
    if (!this.options.torrents || !this.isInSpan(this.time)) return;
    try {
      const torrent = read();
      if (this.givenTorrents.has(torrent.infohash)) return;
      this.givenTorrents.set(torrent.infohash, true);
      this.events.push(torrent);
      this.totals.torrents++;
    } catch (error) {
      if (!(error instanceof FormatError || error instanceof RejectedError || error instanceof SyntaxError))
        throw error;
      this.options.unusable(this.time, error);
    }
  }
}

function isPossible(time: number): boolean {
  return time >= 0 && time <= LATEST_TIME;
}

function recordedTorrent(json: Buffer): Torrent {
  const event = fromJson(JSON.parse(json.toString()));
  if (event.type !== 'torrent') throw new FormatError(`it is a ${event.type}`);
  return event;
}
