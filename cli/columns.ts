import stringWidth from 'string-width';

/** One long cell would otherwise push every row's next column off the screen. It is never cut. */
const WIDEST_PADDING = 80;

/** Rows of printable cells as aligned lines. */
export function alignColumns(rows: readonly (readonly string[])[], alignRight: readonly boolean[]): string[] {
  const widths = rows.map((row) => row.map((cell) => stringWidth(cell)));
  const widest = alignRight.map((_, column) =>
    Math.min(
      WIDEST_PADDING,
      widths.reduce((most, row) => Math.max(most, row[column] ?? 0), 0),
    ),
  );
  return rows.map((row, index) =>
    row
      .map((cell, column) => {
        const padding = ' '.repeat(Math.max(0, (widest[column] ?? 0) - (widths[index]?.[column] ?? 0)));
        return alignRight[column] ? padding + cell : cell + padding;
      })
      .join('  ')
      .trimEnd(),
  );
}
