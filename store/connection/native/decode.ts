// Reads back a column that columns.ts has encoded, for the rare block that must lose some of its rows.
import type { Column } from './columns.js';

export function decodedColumn({ type, isHex }: Column, bytes: Buffer, rows: number): unknown[] {
  let at = 0;
  const times = <Value>(count: number, read: () => Value): Value[] => Array.from({ length: count }, read);
  const take = (size: number): Buffer => bytes.subarray(at, (at += size));
  const integer = (size: number): number =>
    size === 8 ? Number(take(8).readBigUInt64LE()) : take(size).readUIntLE(0, size);
  const length = (): number => {
    const byte = integer(1);
    return byte < 0x80 ? byte : byte - 0x80 + 0x80 * length();
  };
  const text = (): string => take(length()).toString();
  const listSizes = (): number[] => times(rows, () => integer(8)).map((end, row, ends) => end - (ends[row - 1] ?? 0));

  // Its name and type.
  times(2, text);
  const size = Number(/^FixedString\((\d+)\)$/.exec(type)?.[1]);
  if (isHex) return times(rows, () => take(size || length()).toString('hex'));
  if (type === 'String') return times(rows, text);
  if (type === 'LowCardinality(String)') {
    const labels = times(times(3, () => integer(8))[2] ?? 0, text);
    return times(integer(8), () => labels[integer(4)]);
  }
  if (type === 'Array(FixedString(4))') return listSizes().map((count) => times(count, () => take(4).readUInt32BE()));
  if (type === 'Map(String, String)') {
    const keys = listSizes().map((count) => times(count, text));
    return keys.map((own) => own.map((key) => [key, text()]));
  }
  const width = type.startsWith('UInt') ? Number(type.slice('UInt'.length)) / 8 : 8;
  return times(rows, () => integer(width));
}
