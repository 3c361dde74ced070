import { createHash, type Hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { addAbortSignal, type Readable } from 'node:stream';
import { causeOf, WeirError } from '../../base/errors.js';
import { STANDARD_INPUT } from '../../base/input-file.js';
import { formatTime } from '../../base/time.js';
import type { Outlet } from '../../engine/source.js';
import type { Stage } from '../../engine/stage.js';
import { Frame, type Attachment } from '../../protocols/capture/frame.js';
import { isKnownLink, unknownLink } from '../../protocols/capture/link.js';
import { CaptureReader } from '../../protocols/capture/reader.js';
import { sleep } from '../../base/clock.js';
import { FormatError, TruncatedError } from '../../protocols/format-error.js';
import { decompressed } from '../../protocols/input/decompress.js';
import { bytesIn, recordsIn } from './progress.js';
import { fromOrigin } from '../../services/dht-events/origin.js';
import { replayedFiles } from '../../services/replayed-files.js';
import { counted, figure, summarise } from './summary.js';
import { Translator, type CaptureEvent, type TranslatorOptions } from './translator.js';

/** Each step of a sink's write waits for the chunk at hand, so larger ones would slow it. */
const CHUNK_BYTES = 2 ** 18;
/** If many events are alive at a garbage collection, V8 takes all later ones for long-lived, which costs a fifth of the speed. */
const EVENTS_PER_TICKET = 256;

export interface PlayerOptions extends Omit<TranslatorOptions, 'unusable'> {
  /** A multiple of the capture's own pace, or 0 for no waiting. */
  speed: number;
  /** In place of each file's name. */
  origin?: string | undefined;
}

/** Plays captures into a pipeline, a few hundred events to a ticket. Streams and fragments carry on from one file to the next. */
export class Player {
  private readonly translator: Translator;
  private name = '';
  private named = fromOrigin('', 'capture');
  /** The file's packets on interfaces that can't be read, by link type. */
  private readonly unknownLinks = new Map<number, number>();
  /** When the file's first record in the span was captured and when it was played. */
  private start: { captured: number; played: number } | undefined;

  constructor(
    private readonly options: PlayerOptions,
    private readonly outlet: Outlet<CaptureEvent>,
    private readonly stage: Stage,
  ) {
    const unusable = (time: number, error: Error): void =>
      stage.warn(`${this.name}: ignored the metadata at ${formatTime(time)}, which is no torrent: ${error.message}`);
    this.translator = new Translator({ ...options, unusable });
    stage.gauges.set('packets', () => this.translator.totals.packets);
  }

  async play(paths: readonly string[]): Promise<void> {
    const { outlet, translator } = this;
    const emitLastCounts = (): void => {
      translator.endFile();
      void this.deliver();
    };
    const ended = new AbortController();
    outlet.signal.addEventListener('abort', emitLastCounts);
    try {
      await this.showProgress(paths, ended.signal);
      for (const path of paths) if (!outlet.signal.aborted) await this.playFile(path);
    } finally {
      ended.abort();
      outlet.signal.removeEventListener('abort', emitLastCounts);
    }
    translator.end();
    const forgotten = translator.messages?.forgotten ?? 0;
    if (forgotten > 0) this.stage.warn(`too many queries at once: the answers to ${figure(forgotten)} are unmatched`);
    const isAllRefused = translator.totals.packets === 0 && this.stage.failed > 0;
    if (!isAllRefused) summarise(this.stage, translator.totals, translator.tally, this.options.torrents);
  }

  /** A paced replay has read a small file long before it has played it, so it counts records and not bytes. */
  private async showProgress(paths: readonly string[], ended: AbortSignal): Promise<void> {
    const bytes = await bytesIn(paths);
    if (bytes === undefined) return;
    const progress = (this.stage.progress = { done: 0, total: bytes, isPaced: this.isPaced });
    if (!this.isPaced) return;
    // This takes seconds for each gigabyte, and the replay doesn't wait. Until then the progress reads too low.
    void recordsIn(paths, (time) => this.translator.isInSpan(time), ended).then((total) => (progress.total = total));
  }

  private get isPaced(): boolean {
    return this.options.speed > 0;
  }

  private async playFile(path: string): Promise<void> {
    const { stage, translator } = this;
    const name = (this.name = path === STANDARD_INPUT ? 'standard input' : path);
    const [packetsBefore, cutBefore] = [translator.totals.packets, translator.tally.cut];
    this.start = undefined;
    const origin = this.options.origin ?? basename(name);
    this.named = fromOrigin(origin, 'capture');
    this.unknownLinks.clear();
    try {
      const digest = createHash('sha256');
      const { isTruncated } = await this.read(path, digest);
      (await stage.run.use(replayedFiles)).push({ origin, file: basename(name), sha256: digest.digest('hex') });
      if (isTruncated) {
        const whole = counted(translator.totals.packets - packetsBefore, 'whole packet');
        stage.warn(`${name} is truncated: it breaks off after ${whole}`);
      }
    } catch (error) {
      const isInputsFault = error instanceof FormatError || (error as NodeJS.ErrnoException).syscall !== undefined;
      // A restart would count packets twice, and couldn't read a pipe again.
      if (!isInputsFault && !this.outlet.signal.aborted)
        throw new WeirError(`${name}: ${causeOf(error)}`, { cause: error });
      if (isInputsFault) stage.fail(name, `${name}: ${causeOf(error)}`);
    }
    const cut = translator.tally.cut - cutBefore;
    if (cut > 0) {
      stage.warn(`${name}: ${counted(cut, 'packet')} truncated by the snap length; tcpdump -s 0 keeps them whole`);
    }
    for (const [linkType, packets] of this.unknownLinks) {
      stage.fail(name, `${name}: skipped ${counted(packets, 'packet')}: ${unknownLink(linkType)}`);
    }
    translator.endFile();
    await this.deliver();
  }

  private async read(path: string, digest: Hash): Promise<{ isTruncated: boolean }> {
    const { signal } = this.outlet;
    const input = path === STANDARD_INPUT ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
    const reader = new CaptureReader();
    try {
      for await (const chunk of decompressed(this.measured(addAbortSignal(signal, input), digest))) {
        reader.push(chunk);
        for (let wait = this.translate(reader); wait; wait = this.translate(reader)) await wait;
        await this.deliver();
        signal.throwIfAborted();
      }
      return reader.end();
    } catch (error) {
      if (error instanceof TruncatedError) return { isTruncated: true };
      throw error;
    } finally {
      input.destroy();
    }
  }

  /** Translates what the reader has. It stops with a promise to deliver, or to add a record that isn't due yet. */
  private translate(reader: CaptureReader): Promise<void> | undefined {
    const { translator, unknownLinks } = this;
    for (let record = reader.next(); record; record = reader.next()) {
      if (record instanceof Frame && !isKnownLink(record.interface.linkType)) {
        unknownLinks.set(record.interface.linkType, (unknownLinks.get(record.interface.linkType) ?? 0) + 1);
      }
      if (!this.isPaced) translator.add(record);
      else if (this.untilDue(record.time) <= 0) this.addPaced(record);
      else return this.addWhenDue(record);
      if (translator.waiting >= EVENTS_PER_TICKET) return this.deliver();
    }
    return undefined;
  }

  private addPaced(record: Frame | Attachment): void {
    const { progress } = this.stage;
    if (progress && this.translator.isInSpan(record.time)) progress.done++;
    this.translator.add(record);
  }

  private async addWhenDue(record: Frame | Attachment): Promise<void> {
    const { time } = record;
    const { signal } = this.outlet;
    await this.deliver();
    do {
      await sleep(this.stage.run.clock, this.untilDue(time), signal);
      signal.throwIfAborted();
    } while (this.untilDue(time) > 0);
    this.addPaced(record);
  }

  private untilDue(time: number): number {
    if (!this.translator.isInSpan(time)) return 0;
    const now = this.stage.run.clock.now();
    const { captured, played } = (this.start ??= { captured: time, played: now });
    return Math.floor(played + (time - captured) / 1000 / this.options.speed - now);
  }

  private async deliver(): Promise<void> {
    const events = this.translator.takeEvents().map(this.named);
    if (events.length > 0) await this.outlet.deliver(events);
  }

  private async *measured(input: Readable, digest: Hash): AsyncGenerator<Buffer> {
    const { progress } = this.stage;
    for await (const chunk of input as AsyncIterable<Buffer>) {
      if (progress && !this.isPaced) progress.done += chunk.length;
      digest.update(chunk);
      yield chunk;
    }
  }
}
