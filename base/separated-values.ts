const TSV_ESCAPES: Record<string, string> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r', '\0': '\\0' };

/**
 * Where a spreadsheet that expects another separator starts a cell, as it does after ";" in most of Europe. It then
 * takes no notice of the quotes around ours.
 */
const OTHER_STARTS = { csv: /([;\t\n\r][\s";]*)([=+\-@]?)/g, tsv: /([;,][\s";,]*)(=|[+\-@](?![\d.]+[,\])])|)/g };

/** A row's cells as CSV or TSV has them. Text stays text in a spreadsheet. */
export function escapeCells(
  row: readonly string[],
  isNumeric: (index: number) => boolean,
  format: 'csv' | 'tsv',
): string[] {
  return row.map((text, index) => {
    // A spreadsheet would run such text as a formula. In TSV it would first strip a leading quote.
    const isFormula = /^[\s"]*[=+\-@]|^[\t\r]/.test(text) || (format === 'tsv' && text.startsWith('"'));
    if (isFormula && !isNumeric(index)) text = `'${text}`;
    text = text.replace(OTHER_STARTS[format], (whole, start: string, sign: string) =>
      sign ? `${start}'${sign}` : whole,
    );
    if (format === 'tsv') return text.replace(/[\\\t\n\r\0]/g, (character) => TSV_ESCAPES[character] ?? character);
    return /[",;\t\n\r]/.test(text) || (text === '' && row.length === 1) ? `"${text.replaceAll('"', '""')}"` : text;
  });
}
