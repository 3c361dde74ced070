const [QUOTE, BACKSLASH, OPEN, CLOSE] = Buffer.from('"\\[]');

/** Cuts JSONCompactEachRow in two between rows, near the middle. A single row gives nothing. */
export function halveRows(rows: Buffer): [Buffer, Buffer] | undefined {
  let [depth, isInText, end] = [0, false, 0];
  let cut: { end: number; start: number } | undefined;
  for (let at = 0; at < rows.length && (cut?.start ?? 0) < rows.length / 2; at++) {
    const byte = rows[at];
    if (byte === BACKSLASH) at++;
    else if (byte === QUOTE) isInText = !isInText;
    else if (isInText) continue;
    else if (byte === CLOSE && --depth === 0) end = at + 1;
    else if (byte === OPEN && depth++ === 0 && end > 0) cut = { end, start: at };
  }
  return cut && [rows.subarray(0, cut.end), rows.subarray(cut.start)];
}
