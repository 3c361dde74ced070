export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

/** Bytes in chunks, whose start can be looked at before it is read. */
export class Peekable implements AsyncIterable<Buffer> {
  private readonly chunks: AsyncIterator<Buffer> | Iterator<Buffer>;
  private held: Buffer = Buffer.alloc(0);

  constructor(input: Chunks) {
    this.chunks = Symbol.asyncIterator in input ? input[Symbol.asyncIterator]() : input[Symbol.iterator]();
  }

  /** At least `length` bytes, unless the input ends first. They stay unread. */
  async peek(length: number): Promise<Buffer> {
    const parts = this.held.length > 0 ? [this.held] : [];
    for (let bytes = this.held.length; bytes < length;) {
      const next = await this.chunks.next();
      if (next.done) break;
      parts.push(next.value);
      bytes += next.value.length;
    }
    return (this.held = parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts));
  }

  /** Reads bytes that `peek` has given. */
  skip(length: number): void {
    this.held = this.held.subarray(length);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    try {
      for (let chunk; (chunk = await this.peek(1)).length > 0;) {
        this.skip(chunk.length);
        yield chunk;
      }
    } finally {
      this.close();
    }
  }

  close(): void {
    // Not awaited: it queues behind any read that is still waiting on a pipe.
    Promise.resolve(this.chunks.return?.()).catch(() => undefined);
  }
}
