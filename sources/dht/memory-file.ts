import { readFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { z } from 'zod';
import { causeOf } from '../../base/errors.js';
import { writeWhole } from '../../base/files.js';
import { infohash } from '../../events/fields.js';
import type { Stage } from '../../engine/stage.js';
import type { Memory } from '../../protocols/dht/dht.js';
import { scopeOf } from '../../protocols/endpoint.js';

export const SAVE_MEMORY_MS = 60_000;

const id = infohash.transform((hex) => Buffer.from(hex, 'hex'));
const schema = z.object({
  version: z.literal(1),
  bootstrap: z.array(z.string()),
  ids: z.object({ 4: z.array(id), 6: z.array(id) }),
  contacts: z.array(z.object({ id, address: z.string().refine(isIP), port: z.int().min(0).max(65535) })),
  flows: z.object({ at: z.number(), expiries: z.array(z.int().min(0)).max(1000) }).optional(),
});

/** Keeps a pipeline's node IDs, routing tables and count of flows between runs. A crawl can do without, so a fault is a warning. */
export class MemoryFile {
  private readonly path: string;
  private readonly bootstrap: string[];
  private writing = Promise.resolve();

  constructor(
    private readonly stage: Stage,
    bootstrap: readonly string[],
  ) {
    const { data, name } = stage.run.settings;
    this.path = join(data, 'dht', `${name}.json`);
    this.bootstrap = bootstrap.toSorted();
  }

  async load(): Promise<Memory | undefined> {
    if (this.stage.run.settings.dry) return undefined;
    try {
      const { bootstrap, ids, contacts, flows } = schema.parse(JSON.parse(await readFile(this.path, 'utf8')));
      // Whoever replaces the routers means another network, and must not be led back into the public one.
      const isSameNetwork = bootstrap.join() === this.bootstrap.join();
      return {
        ids,
        contacts: contacts.filter(({ address }) => isSameNetwork || scopeOf(address) !== 'public'),
        // A run that was killed went on opening flows, at most until its next save was due.
        flows: flows && { ...flows, at: Math.min(flows.at + SAVE_MEMORY_MS, this.stage.run.clock.now()) },
      };
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      const cause = code ? causeOf(error) : 'it is damaged, or from a newer Weir';
      if (code !== 'ENOENT') this.stage.warn(`can't read ${this.path}: ${cause}. Starting with new node IDs.`);
      return undefined;
    }
  }

  save({ ids, contacts, flows }: Memory): Promise<void> {
    if (this.stage.run.settings.dry) return this.writing;
    const hex = (bytes: Buffer): string => bytes.toString('hex');
    const saved: z.input<typeof schema> = {
      version: 1,
      bootstrap: this.bootstrap,
      ids: { 4: ids[4].map(hex), 6: ids[6].map(hex) },
      contacts: contacts.map(({ id, address, port }) => ({ id: hex(id), address, port })),
      flows,
    };
    return (this.writing = this.writing.then(() => this.write(JSON.stringify(saved))));
  }

  private async write(text: string): Promise<void> {
    try {
      await writeWhole(this.path, text);
    } catch (error) {
      this.stage.warn(`can't save ${this.path}: ${causeOf(error)}`);
    }
  }
}
