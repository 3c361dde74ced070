import { createHash, type Hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { addAbortSignal, type Readable } from 'node:stream';
import { causeOf, WeirError } from '../../base/errors.js';
import { STANDARD_INPUT } from '../../base/input-file.js';
import { readAhead } from '../../base/read-ahead.js';
import { jobsAhead } from '../../base/threads.js';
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
import { Dissection } from './dissection.js';
import { Sifter, type Finds, type SifterOptions } from './sifter.js';
import { counted, figure, summarise } from './summary.js';
import { Translator, type CaptureEvent, type TranslatorOptions } from './translator.js';

/** Each step of a sink's write waits for the chunk at hand, so larger ones would slow it. */
const CHUNK_BYTES = 2 ** 18;
/** A job of a few milliseconds. A chunk seldom has more, unless it was compressed. */
const FINDS_PER_JOB = 4000;

export interface PlayerOptions extends Omit<SifterOptions, 'unusable'>, TranslatorOptions {
  /** A multiple of the capture's own pace, or 0 for no waiting. */
  speed: number;
  /** In place of each file's name. */
  origin?: string | undefined;
}

/** Plays captures into a pipeline, a few hundred events to a ticket. Streams and fragments carry on from one file to the next. */
export class Player {
  private readonly sifter: Sifter;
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
    this.sifter = new Sifter({ ...options, unusable });
    this.translator = new Translator(options, this.sifter);
    stage.gauges.set('packets', () => this.sifter.totals.packets);
  }

  async play(paths: readonly string[]): Promise<void> {
    const { outlet, sifter, translator } = this;
    const emitLastCounts = (): void => void this.deliver(translator.endFile());
    const ended = new AbortController();
    outlet.signal.addEventListener('abort', emitLastCounts);
    try {
      await this.showProgress(paths, ended.signal);
      for (const path of paths) if (!outlet.signal.aborted) await this.playFile(path);
    } finally {
      ended.abort();
      outlet.signal.removeEventListener('abort', emitLastCounts);
    }
    sifter.end();
    const forgotten = translator.messages?.forgotten ?? 0;
    if (forgotten > 0) this.stage.warn(`too many queries at once: the answers to ${figure(forgotten)} are unmatched`);
    const isAllRefused = sifter.totals.packets === 0 && this.stage.failed > 0;
    if (!isAllRefused) summarise(this.stage, sifter.totals, sifter.tally, this.options.torrents);
  }

  /** A paced replay has read a small file long before it has played it, so it counts records and not bytes. */
  private async showProgress(paths: readonly string[], ended: AbortSignal): Promise<void> {
    const bytes = await bytesIn(paths);
    if (bytes === undefined) return;
    const progress = (this.stage.progress = { done: 0, total: bytes, isPaced: this.isPaced });
    if (!this.isPaced) return;
    // This takes seconds for each gigabyte, and the replay doesn't wait. Until then the progress reads too low.
    void recordsIn(paths, (time) => this.sifter.isInSpan(time), ended).then((total) => (progress.total = total));
  }

  private get isPaced(): boolean {
    return this.options.speed > 0;
  }

  private async playFile(path: string): Promise<void> {
    const { stage, sifter, translator } = this;
    const name = (this.name = path === STANDARD_INPUT ? 'standard input' : path);
    const [packetsBefore, cutBefore] = [sifter.totals.packets, sifter.tally.cut];
    this.start = undefined;
    const origin = this.options.origin ?? basename(name);
    this.named = fromOrigin(origin, 'capture');
    this.unknownLinks.clear();
    try {
      const digest = createHash('sha256');
      const { isTruncated } = await this.read(path, digest);
      (await stage.run.use(replayedFiles)).push({ origin, file: basename(name), sha256: digest.digest('hex') });
      if (isTruncated) {
        const whole = counted(sifter.totals.packets - packetsBefore, 'whole packet');
        stage.warn(`${name} is truncated: it breaks off after ${whole}`);
      }
    } catch (error) {
      const isInputsFault = error instanceof FormatError || (error as NodeJS.ErrnoException).syscall !== undefined;
      // A restart would count packets twice, and couldn't read a pipe again.
      if (!isInputsFault && !this.outlet.signal.aborted)
        throw new WeirError(`${name}: ${causeOf(error)}`, { cause: error });
      if (isInputsFault) stage.fail(name, `${name}: ${causeOf(error)}`);
    }
    const cut = sifter.tally.cut - cutBefore;
    if (cut > 0) {
      stage.warn(`${name}: ${counted(cut, 'packet')} truncated by the snap length; tcpdump -s 0 keeps them whole`);
    }
    for (const [linkType, packets] of this.unknownLinks) {
      stage.fail(name, `${name}: skipped ${counted(packets, 'packet')}: ${unknownLink(linkType)}`);
    }
    await this.deliver(translator.endFile());
  }

  private async read(path: string, digest: Hash): Promise<{ isTruncated: boolean }> {
    const { signal } = this.outlet;
    const input = path === STANDARD_INPUT ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
    const reader = new CaptureReader();
    const chunks = decompressed(this.measured(addAbortSignal(signal, input), digest));
    // What comes from a pipe or is due must not wait for what follows it.
    const ahead = this.stage.progress && !this.isPaced ? jobsAhead : () => 0;
    const begin = (finds: Finds): [Finds, Promise<Dissection>] => [finds, Dissection.of(finds.datagrams, this.options)];
    try {
      for await (const [finds, dissecting] of readAhead(this.sift(chunks, reader), begin, ahead)) {
        const dissection = await dissecting;
        signal.throwIfAborted();
        for (const events of this.translator.translate(finds, dissection)) {
          await this.deliver(events);
          signal.throwIfAborted();
        }
      }
      return reader.end();
    } catch (error) {
      if (error instanceof TruncatedError) return { isTruncated: true };
      throw error;
    } finally {
      input.destroy();
    }
  }

  private async *sift(chunks: AsyncIterable<Buffer>, reader: CaptureReader): AsyncGenerator<Finds> {
    const { sifter } = this;
    for await (const chunk of chunks) {
      reader.push(chunk);
      try {
        for (let record = this.addDue(reader); record; record = this.addDue(reader)) {
          if (sifter.waiting > 0) yield sifter.take();
          await this.waitUntilDue(record.time);
          this.add(record);
        }
      } finally {
        // Also what came before damage.
        if (sifter.waiting > 0) yield sifter.take();
      }
      this.outlet.signal.throwIfAborted();
    }
  }

  /** Adds what the reader has, up to a record that isn't due yet or has no room in the job. That one it gives. */
  private addDue(reader: CaptureReader): Frame | Attachment | undefined {
    for (let record = reader.next(); record; record = reader.next()) {
      if (this.sifter.waiting >= FINDS_PER_JOB || this.untilDue(record.time) > 0) return record;
      this.add(record);
    }
    return undefined;
  }

  private add(record: Frame | Attachment): void {
    const { sifter, unknownLinks } = this;
    if (record instanceof Frame && !isKnownLink(record.interface.linkType)) {
      unknownLinks.set(record.interface.linkType, (unknownLinks.get(record.interface.linkType) ?? 0) + 1);
    }
    const { progress } = this.stage;
    if (this.isPaced && progress && sifter.isInSpan(record.time)) progress.done++;
    sifter.add(record);
  }

  private async waitUntilDue(time: number): Promise<void> {
    const { signal } = this.outlet;
    while (this.untilDue(time) > 0) {
      await sleep(this.stage.run.clock, this.untilDue(time), signal);
      signal.throwIfAborted();
    }
  }

  private untilDue(time: number): number {
    if (!this.isPaced || !this.sifter.isInSpan(time)) return 0;
    const now = this.stage.run.clock.now();
    const { captured, played } = (this.start ??= { captured: time, played: now });
    return Math.floor(played + (time - captured) / 1000 / this.options.speed - now);
  }

  private async deliver(events: readonly CaptureEvent[]): Promise<void> {
    if (events.length > 0) await this.outlet.deliver(events.map(this.named));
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
