import { LRUCache } from 'lru-cache';
import { RejectedError } from '../../base/errors.js';
import { LATEST_TIME } from '../../base/time.js';
import { fromJson, type Torrent } from '../../events/index.js';
import type { Datagrams } from '../../protocols/capture/datagrams.js';
import { Dissector } from '../../protocols/capture/dissector.js';
import { Frame, type Attachment } from '../../protocols/capture/frame.js';
import { ATTACHMENT } from '../../protocols/capture/pcapng-format.js';
import type { Tally } from '../../protocols/capture/tally.js';
import { FormatError } from '../../protocols/format-error.js';
import { parseInfo } from '../../protocols/torrent.js';

export interface SifterOptions {
  from: number;
  to: number;
  torrents: boolean;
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

/** What some records held. `torrents` are by the number of datagrams that came before them. */
export interface Finds {
  datagrams: Datagrams;
  torrents: Map<number, Torrent[]>;
}

/** A torrent fetched again after this many others is given again, which the store takes no notice of. */
const REMEMBERED_TORRENTS = 16_384;

/** Goes through a capture's records in order, since fragments and streams need that, and keeps what may give events. */
export class Sifter {
  readonly totals: Totals = { packets: 0, outsideSpan: 0, sightings: 0, torrents: 0, earliest: Infinity, latest: 0 };
  private readonly dissector = new Dissector((info) => this.addTorrent(() => this.torrentOf(info)));
  private readonly givenTorrents = new LRUCache<string, true>({ max: REMEMBERED_TORRENTS });
  private torrents = new Map<number, Torrent[]>();
  private waitingTorrents = 0;
  private time = 0;

  constructor(private readonly options: SifterOptions) {}

  get tally(): Tally {
    return this.dissector.tally;
  }

  /** How many finds are not taken yet. */
  get waiting(): number {
    return this.dissector.datagrams.count + this.waitingTorrents;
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

  take(): Finds {
    const { torrents } = this;
    [this.torrents, this.waitingTorrents] = [new Map<number, Torrent[]>(), 0];
    return { datagrams: this.dissector.takeDatagrams(), torrents };
  }

  end(): void {
    this.dissector.end();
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
    this.dissector.dissect(frame, isInSpan ? 1 : 0);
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
      const { count } = this.dissector.datagrams;
      if (!this.torrents.get(count)?.push(torrent)) this.torrents.set(count, [torrent]);
      this.waitingTorrents++;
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
