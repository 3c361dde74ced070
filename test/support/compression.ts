/** A zstd frame of stored blocks, since Node 20 can't compress with it. The capture and Kafka tests have real data. */
export function zstdOf(bytes) {
  const blocks = [];
  for (let at = 0; at === 0 || at < bytes.length; at += 1000) {
    const [header, block] = [Buffer.alloc(3), bytes.subarray(at, at + 1000)];
    header.writeUIntLE(block.length * 8 + Number(at + 1000 >= bytes.length), 0, 3);
    blocks.push(header, block);
  }
  return Buffer.concat([Buffer.from('28b52ffd0000', 'hex'), ...blocks]);
}

export const inChunks = (bytes, size) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
    bytes.subarray(index * size, (index + 1) * size),
  );
