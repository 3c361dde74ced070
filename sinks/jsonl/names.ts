import { readdir } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { LRUCache } from 'lru-cache';

/** Stands in a path for each `{{ }}`. No name can hold it. */
export const VALUE = '\0';

export interface Rotation {
  path: string;
  /** Milliseconds. */
  rotate_every?: number | undefined;
  rotate_size?: number | undefined;
}

/** Where each code's digits stand in an ISO time. */
const CODES: Record<string, [number, number]> = {
  Y: [0, 4],
  m: [5, 7],
  d: [8, 10],
  H: [11, 13],
  M: [14, 16],
  S: [17, 19],
};
export const TIME_CODE = /%([YmdHMS])/;
const EVERY_TIME_CODE = new RegExp(TIME_CODE, 'g');
/** A name shows as much of the time as tells two periods apart. */
const STAMPS: [number, string][] = [
  [86_400_000, '%Y-%m-%d'],
  [3_600_000, '%Y-%m-%dT%H'],
  [60_000, '%Y-%m-%dT%H-%M'],
  [1, '%Y-%m-%dT%H-%M-%S'],
];
const EXTENSION = /(\.[a-z]\w*)?(\.gz)?$/i;
/** Past it, the folder used longest ago is read again when it is next needed. */
const MOST_FOLDERS = 1000;
/** No date has five digits, so a.2026.jsonl is not taken for a numbered file. */
const NUMBER_DIGITS = 5;
const NUMBERED = /^(.*)\.(\d{5})$/s;

function split(path: string): [stem: string, extension: string] {
  const start = path.search(EXTENSION);
  return [path.slice(0, start), path.slice(start)];
}

/** The files of one sink. Each period of time, and each value in the path, has a series of them, which are numbered. */
export class FileNames {
  /** The folder that holds them all. */
  readonly root: string;
  private readonly stem: string;
  private readonly extension: string;
  /** By folder, the highest number in each series. */
  private readonly highest = new LRUCache<string, Map<string, number>>({ max: MOST_FOLDERS });

  constructor(
    /** With `VALUE` for each `{{ }}`. */
    path: string,
    private readonly options: Rotation,
  ) {
    const { rotate_every: every } = options;
    const [stem, extension] = split(path);
    const stamp = every && !TIME_CODE.test(stem) ? STAMPS.find(([unit]) => every % unit === 0)?.[1] : undefined;
    this.stem = stamp ? `${stem}.${stamp}` : stem;
    this.extension = extension;
    const [fixedStart] = this.stem.split(VALUE)[0]?.split(every ? TIME_CODE : VALUE) ?? [];
    this.root = resolve(dirname(`${fixedStart}_`));
  }

  /** When the period of an event's time starts, in milliseconds. */
  periodOf(microseconds: number): number {
    const { rotate_every: every } = this.options;
    return every ? Math.floor(microseconds / 1000 / every) * every : 0;
  }

  /** A series' path, up to where its files' numbers stand. `values` are as `NameParts` gives them. */
  seriesOf(period: number, values = ''): string {
    const [time, parts] = [new Date(period).toISOString(), values.split('/')];
    const timed = this.options.rotate_every
      ? this.stem.replace(EVERY_TIME_CODE, (_, code: string) => time.slice(...(CODES[code] ?? [])))
      : this.stem;
    return timed.replaceAll(VALUE, () => parts.shift() ?? '');
  }

  /** The first file has no number, unless others are sure to follow. */
  pathOf(series: string, number: number): string {
    const isBare = number === 1 && !this.options.rotate_size;
    return `${series}${isBare ? '' : `.${String(number).padStart(NUMBER_DIGITS, '0')}`}${this.extension}`;
  }

  /** The number to go on from. With `rotate_size`, a lower one whose file was moved away is not used again. */
  async lastNumber(series: string): Promise<number> {
    return (await this.numbersBeside(series)).get(basename(series)) ?? 1;
  }

  /** Like `lastNumber`, but never the same twice. */
  async takeNumber(series: string): Promise<number> {
    const number = await this.lastNumber(series);
    (await this.numbersBeside(series)).set(basename(series), number + 1);
    return number;
  }

  /** Whether a series, as an absolute path, is one of this sink's. */
  owns(series: string): boolean {
    const digitsOf = (_: string, code: string): string => `\\d{${code === 'Y' ? 4 : 2}}`;
    const literal = resolve(this.stem).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    const timed = this.options.rotate_every ? literal.replace(EVERY_TIME_CODE, digitsOf) : literal;
    return new RegExp(`^${timed.replaceAll(VALUE, '[^/]+')}$`).test(series);
  }

  private async numbersBeside(series: string): Promise<Map<string, number>> {
    const folder = resolve(dirname(series));
    const known = this.highest.get(folder);
    if (known) return known;
    const numbers = new Map<string, number>();
    this.highest.set(folder, numbers);
    for (const name of this.options.rotate_size ? await readdir(folder).catch(() => []) : []) {
      const [stem, extension] = split(name);
      const [, series, number] = NUMBERED.exec(stem) ?? [];
      if (series && extension === this.extension)
        numbers.set(series, Math.max(numbers.get(series) ?? 1, Number(number)));
    }
    return numbers;
  }
}
