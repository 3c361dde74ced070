/** One row of a file as it stands there, or the reason why it can't be read. */
export interface InputRecord {
  /** Its line, or in a file without lines its number. */
  number: number;
  /** The row as JSON or plain text, for the dead letters. */
  text: string;
  values?: Record<string, unknown>;
  problem?: string;
}

/** A batch for each chunk of the input. */
export type Records = AsyncIterable<InputRecord[]>;
