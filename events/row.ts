/** Chosen fields of another event. Sinks write `fields` alone, and no source reads it back. */
export interface Row {
  type: 'row';
  time: number;
  /** The original event's key. */
  key: string;
  fields: Record<string, unknown>;
}
