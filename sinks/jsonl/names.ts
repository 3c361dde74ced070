import { readdir } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { LRUCache } from 'lru-cache';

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

/** The files of one sink. Each period of time has a series of them, which are numbered. */
export class FileNames {
  /** The folder that holds them all. */
  readonly root: string;
  private readonly stem: string;
  private readonly extension: string;
  /** By folder, the highest number in each series. */
  private readonly highest = new LRUCache<string, Map<string, number>>({ max: MOST_FOLDERS });

  constructor(private readonly options: Rotation) {
    const { path, rotate_every: every } = options;
    const [stem, extension] = split(path);
    const stamp = every && !TIME_CODE.test(stem) ? STAMPS.find(([unit]) => every % unit === 0)?.[1] : undefined;
    this.stem = stamp ? `${stem}.${stamp}` : stem;
    this.extension = extension;
    this.root = resolve(dirname(every ? this.stem.replace(new RegExp(`${TIME_CODE.source}.*`), '_') : path));
  }

  /** When the period of an event's time starts, in milliseconds. */
  periodOf(microseconds: number): number {
    const { rotate_every: every } = this.options;
    return every ? Math.floor(microseconds / 1000 / every) * every : 0;
  }

  /** A series' path, up to where its files' numbers stand. */
  seriesOf(period: number): string {
    if (!this.options.rotate_every) return this.stem;
    const time = new Date(period).toISOString();
    return this.stem.replace(EVERY_TIME_CODE, (_, code: string) => time.slice(...(CODES[code] ?? [])));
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
    // At any two times, a name differs only in digits of the time. These two differ in all of them.
    const [one, other] = [Date.UTC(1999, 0, 1), Date.UTC(2121, 11, 22, 11, 11, 11)].map((time) =>
      resolve(this.seriesOf(time)),
    );
    const fits = (character: string, at: number): boolean =>
      one?.[at] === other?.[at] ? character === one?.[at] : /\d/.test(character);
    return series.length === one?.length && series.split('').every(fits);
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
