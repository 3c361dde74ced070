import { constants } from 'node:fs';
import { appendFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { causeOf } from '../../base/errors.js';
import { writeWhole } from '../../base/files.js';
import type { Stage } from '../../engine/stage.js';
import { EMBARGO_KEY_BYTES, Embargoes, LONGEST_EMBARGO_MS } from '../../protocols/dht/embargoes.js';

const MAGIC = Buffer.from('weir-si1');
const [HEADER_BYTES, RECORD_BYTES] = [MAGIC.length + EMBARGO_KEY_BYTES, 8];
/** After this much has been appended, the file is written anew without the times that have passed. */
const MAX_APPENDED_BYTES = 8 * 2 ** 20;

/**
 * Keeps the sampling intervals between runs, so that a restart asks no node too soon. The file has `MAGIC`, the key of
 * `Embargoes`, and then a slot and a time, 32 bits each, for every change. Changes are appended, since writing the
 * whole table every few seconds would wear out a disk. It holds no address.
 */
export class IntervalsFile {
  private embargoes: Embargoes | undefined;
  private readonly path: string;
  private unsaved: [slot: number, until: number][] = [];
  /** Infinite where the file may be missing or end within a record. */
  private appendedBytes = Infinity;
  private hasFailed = false;
  private writing = Promise.resolve();

  constructor(private readonly stage: Stage) {
    const { data, name } = stage.run.settings;
    this.path = join(data, 'dht', `${name}.intervals`);
  }

  /** Gives the intervals of earlier runs. Those that are added to them are written by `save`. */
  async load(): Promise<Embargoes> {
    if (this.stage.run.settings.dry) return new Embargoes();
    const embargoes = (this.embargoes = await this.read());
    embargoes.onChange = (slot, until) => this.unsaved.push([slot, until]);
    return embargoes;
  }

  save(): Promise<void> {
    return (this.writing = this.writing.then(() => this.write()));
  }

  private async read(): Promise<Embargoes> {
    try {
      return decode(await readFile(this.path), this.stage.run.clock.now());
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') {
        this.stage.warn(`can't read ${this.path}: ${causeOf(error)}. Some nodes may be sampled before their time.`);
      }
      return new Embargoes();
    }
  }

  private async write(): Promise<void> {
    const { embargoes, unsaved } = this;
    if (!embargoes || (unsaved.length === 0 && !this.hasFailed)) return;
    this.unsaved = [];
    try {
      if (this.appendedBytes > MAX_APPENDED_BYTES) {
        await writeWhole(this.path, encode(embargoes, this.stage.run.clock.now()));
        this.appendedBytes = 0;
      } else {
        const records = Buffer.alloc(unsaved.length * RECORD_BYTES);
        unsaved.reduce((at, [slot, until]) => writeRecord(records, at, slot, until), 0);
        // Without O_CREAT: a file that has been removed needs its header again.
        await appendFile(this.path, records, { flag: constants.O_WRONLY | constants.O_APPEND });
        this.appendedBytes += records.length;
      }
      this.hasFailed = false;
    } catch (error) {
      if (!this.hasFailed) this.stage.warn(`can't save ${this.path}: ${causeOf(error)}`);
      [this.hasFailed, this.appendedBytes] = [true, Infinity];
    }
  }
}

function encode(embargoes: Embargoes, now: number): Buffer {
  let size = HEADER_BYTES;
  embargoes.forEachInForce(now, () => (size += RECORD_BYTES));
  const bytes = Buffer.concat([MAGIC, embargoes.key], size);
  let at = HEADER_BYTES;
  embargoes.forEachInForce(now, (slot, until) => (at = writeRecord(bytes, at, slot, until)));
  return bytes;
}

function writeRecord(bytes: Buffer, at: number, slot: number, until: number): number {
  return bytes.writeUInt32BE(until, bytes.writeUInt32BE(slot, at));
}

function decode(bytes: Buffer, now: number): Embargoes {
  if (bytes.length < HEADER_BYTES || !MAGIC.equals(bytes.subarray(0, MAGIC.length))) {
    throw new Error('it is damaged, or from a newer Weir');
  }
  const embargoes = new Embargoes(Buffer.from(bytes.subarray(MAGIC.length, HEADER_BYTES)));
  // A run whose clock was far ahead must not stop the sampling for years.
  const latest = Math.ceil((now + LONGEST_EMBARGO_MS) / 1000);
  for (let at = HEADER_BYTES; at + RECORD_BYTES <= bytes.length; at += RECORD_BYTES) {
    embargoes.extend(bytes.readUInt32BE(at), Math.min(bytes.readUInt32BE(at + 4), latest));
  }
  return embargoes;
}
