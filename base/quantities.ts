import { z } from 'zod';

const MILLISECONDS = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000 };
const BYTES = { b: 1, kb: 1e3, mb: 1e6, gb: 1e9, tb: 1e12, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30, tib: 2 ** 40 };

/** A number and its unit, such as `1.5 s`. Zero needs no unit. */
function measure(text: string, units: Record<string, number>): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?|\.\d+)\s*([a-z]*)$/.exec(text.trim().toLowerCase()) ?? [];
  if (unit === '') return Number(amount) === 0 ? 0 : undefined;
  const factor = Object.hasOwn(units, unit) ? units[unit] : undefined;
  return factor && Number(amount) * factor;
}

function quantity(
  format: string,
  expected: string,
  read: (value: string | number) => number | undefined,
): z.ZodType<number, string | number> {
  return z
    .union([z.string(), z.number()], `expected ${expected}`)
    .meta({ format })
    .transform((value, context) => {
      const amount = read(value);
      if (amount === undefined) context.addIssue(`expected ${expected}, not "${value}"`);
      return amount ?? z.NEVER;
    });
}

/** Gives milliseconds. A bare number is refused, since it could mean seconds as well. Set defaults with `prefault`. */
export const duration = quantity('duration', 'a time with its unit, such as 500ms, 4s, 10m, 2h or 30d', (value) =>
  measure(String(value), MILLISECONDS),
);

/** Gives bytes. The B may be left out: `4G` is 4GB. */
export const byteSize = quantity('size', 'a size such as 512KiB, 8MiB or 20GB', (value) =>
  measure(String(value).replace(/^\d+$|[\d ][kmgt]i?(?= *$)/i, '$&b'), BYTES),
);

/** Gives events a second. */
export const rate = quantity('rate', 'a rate above zero, such as 50/s, 10/m or 1/4s', (value) => {
  const [, events, period = ''] = /^\s*(\d+(?:\.\d+)?)\s*\/\s*(.+)$/.exec(String(value)) ?? [];
  const milliseconds = measure(/^[a-z]/i.test(period) ? `1${period}` : period, MILLISECONDS);
  return milliseconds && Number(events) > 0 ? (Number(events) * 1000) / milliseconds : undefined;
});

const SIZE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];

export function formatSize(bytes: number): string {
  const power = Math.min(SIZE_UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(power === 0 || amount >= 100 ? 0 : 1)} ${SIZE_UNITS[power]}`;
}
