/** Outside bytes are not what they should be. The message gives place and cause; the caller adds the file or peer. */
export class FormatError extends Error {
  override readonly name = 'FormatError';
}
