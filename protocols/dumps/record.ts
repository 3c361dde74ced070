/** One row of a file as it stands there, or the reason why it can't be read. */
export interface DumpRecord {
  /** Its line, or in a file without lines its number. */
  number: number;
  /** The row as JSON or plain text, for the dead letters. */
  text: string;
  values?: Record<string, unknown>;
  problem?: string;
}

/** A row can be read in two ways, and only the user knows which is right. */
export class AmbiguityError extends Error {
  override readonly name = 'AmbiguityError';
}

export function isObject(json: unknown): json is Record<string, unknown> {
  return typeof json === 'object' && json !== null && !Array.isArray(json);
}
