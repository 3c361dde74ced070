/** Outside bytes are not what they should be. The message gives place and cause; the caller adds the file or peer. */
export class FormatError extends Error {
  override readonly name = 'FormatError';
}

/** Compressed data ends early. All that it held has been given. */
export class TruncatedError extends FormatError {
  constructor() {
    super('unexpected end of file: the compressed data is cut short');
  }
}
