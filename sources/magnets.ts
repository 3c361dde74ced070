import { causeOf } from '../base/errors.js';
import { globbed, STANDARD_INPUT } from '../base/input-file.js';
import { defineSource } from '../engine/component.js';
import type { Outlet } from '../engine/source.js';
import type { Stage } from '../engine/stage.js';
import type { Magnet } from '../events/index.js';
import { InputFile } from '../protocols/input/input-file.js';
import { pause, rounds } from '../services/schedule.js';
import { readLinkList, type ListEntry } from './magnets/link-list.js';

/** A pipe can be read only once, so its links are kept for the later rounds. */
const MAX_KEPT_LINKS = 1_000_000;

export const magnets = defineSource({
  name: 'magnets',
  summary:
    'Reads a list of magnet links or info-hashes, for resolve or scrape. A line without one is named, and the others go on.',
  delivery: 'Keeps no position: a stopped run reads its lists from the start. A round waits until the last is done.',
  gives: ['magnet'],
  options: {
    paths: globbed()
      .min(1)
      .default([STANDARD_INPUT])
      .describe('Text files or globs, with a link or hash on each line, or - for standard input'),
    every: pause.optional().describe('Read the lists again after this pause, with any changes. Default: once'),
  },
  example: { paths: ['wanted.txt'] },
  async run({ paths, every }, outlet, stage) {
    const lists = paths.map((path) => new LinkList(path, every !== undefined, outlet, stage));
    for await (const time of rounds({ every }, stage.run.clock, outlet.signal)) {
      for (const list of lists) if (!outlet.signal.aborted) await list.deliver(time);
      if (outlet.signal.aborted) return;
      if (stage.in === 0) stage.warn(`found no link in ${lists.map(({ name }) => name).join(', ')}`);
      if (every !== undefined) await outlet.deliverAndWait([]);
    }
  },
});

class LinkList {
  name = '';
  private fromPipe: ListEntry[] | undefined;
  /** Those of the last round. A fault is told once, and not in each. */
  private faults = new Set<string>();

  constructor(
    private readonly path: string,
    private readonly isRepeated: boolean,
    private readonly outlet: Outlet<Magnet>,
    private readonly stage: Stage,
  ) {}

  async deliver(started: number): Promise<void> {
    const { path, outlet, stage, faults: known } = this;
    const file = await InputFile.at(path);
    this.name = file.name;
    this.faults = new Set();
    const fail = (input: string, reason: string): void => {
      if (this.isRepeated) this.faults.add(reason);
      if (known.has(reason)) return;
      stage.in++;
      stage.fail(input, reason);
    };
    // Reading runs far ahead of resolving, so progress counts the links that are dealt with.
    const progress = this.isRepeated ? undefined : (stage.progress ??= { done: 0, total: 0 });
    if (progress && file.size === undefined) progress.isPipe = true;
    try {
      for await (const entry of this.fromPipe ?? this.read(file)) {
        const place = `${file.name}:${entry.line}`;
        if ('problem' in entry) {
          fail(entry.text, `${place}: ${entry.problem}`);
          continue;
        }
        const { infohash, peers } = entry;
        if (progress) progress.total++;
        const time = (this.isRepeated ? started : stage.run.clock.now()) * 1000;
        await outlet.deliver([{ type: 'magnet', time, infohash, place, peers }], progress && (() => progress.done++));
        outlet.signal.throwIfAborted();
      }
    } catch (error) {
      if (outlet.signal.aborted) return;
      const isLink = /^magnet[:%]|^[0-9a-f]{40}$/i.test(path);
      fail(
        path,
        `${file.name}: ${causeOf(error)}${isLink ? '. Put links in a file, or pipe them to standard input' : ''}`,
      );
    }
  }

  private async *read(file: InputFile): AsyncIterable<ListEntry> {
    if (file.path === STANDARD_INPUT && process.stdin.isTTY) this.stage.info('type or paste links, then press Ctrl-D');
    const isKept = this.isRepeated && file.size === undefined;
    if (isKept && file.path === STANDARD_INPUT) this.fromPipe = [];
    for await (const entry of readLinkList(file.text(this.outlet.signal))) {
      if (isKept && (this.fromPipe ??= []).push(entry) > MAX_KEPT_LINKS)
        throw new Error(
          `with "every", a pipe may have ${MAX_KEPT_LINKS.toLocaleString('en')} links; put them in a file`,
        );
      yield entry;
    }
    file.checkEnd();
  }
}
