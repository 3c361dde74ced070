// CityHash128 in its version 1.0.2, which ClickHouse has kept. Later versions, and so the libraries, give other values.

type Pair = [bigint, bigint];

const [K0, K1, K2, K3] = [0xc3a5c85c97cb3127n, 0xb492b66fbe98f273n, 0x9ae16a3b2f90404fn, 0xc949d7c7509e6557n];
const MIXER = 0x9ddfea08eb382d69n;

const wrap = (value: bigint): bigint => BigInt.asUintN(64, value);
const rotate = (value: bigint, bits: bigint): bigint => wrap((wrap(value) >> bits) | wrap(value << (64n - bits)));
const fold = (value: bigint): bigint => wrap(value) ^ (wrap(value) >> 47n);
const mix = (a: bigint, b: bigint): bigint => wrap(fold((b ^ fold((a ^ b) * MIXER)) * MIXER) * MIXER);

/** Of 8 bytes or more. Gives the low half first. */
export function cityHash128(bytes: Buffer): Pair {
  const [first, { length }] = [bytes.readBigUInt64LE(), bytes];
  if (length < 16)
    return ofShort(Buffer.alloc(0), first ^ wrap(BigInt(length) * K0), bytes.readBigUInt64LE(length - 8) ^ K1);
  const rest = bytes.subarray(16);
  return (rest.length < 128 ? ofShort : ofLong)(rest, first ^ K3, bytes.readBigUInt64LE(8));
}

function ofShort(bytes: Buffer, a: bigint, b: bigint): Pair {
  const [word, { length }] = [(at: number): bigint => bytes.readBigUInt64LE(at), bytes];
  let c: bigint, d: bigint;
  if (length <= 16) {
    a = fold(a * K1) * K1;
    c = b * K1 + ofUpTo16(bytes);
    d = fold(a + (length >= 8 ? word(0) : c));
  } else {
    c = mix(word(length - 8) + K1, a);
    d = mix(b + BigInt(length), c + word(length - 16));
    a += d;
    for (let at = 0; at < length - 16; at += 16) {
      a = wrap((a ^ (fold(word(at) * K1) * K1)) * K1);
      c = wrap((c ^ (fold(word(at + 8) * K1) * K1)) * K1);
      [b, d] = [b ^ a, d ^ c];
    }
  }
  [a, b] = [mix(a, c), mix(d, b)];
  return [a ^ b, mix(b, a)];
}

function ofUpTo16(bytes: Buffer): bigint {
  const [{ length }, size] = [bytes, BigInt(bytes.length)];
  if (length > 8) {
    const last = bytes.readBigUInt64LE(length - 8);
    return mix(bytes.readBigUInt64LE(), rotate(last + size, size)) ^ last;
  }
  if (length >= 4) return mix(size + 8n * BigInt(bytes.readUInt32LE()), BigInt(bytes.readUInt32LE(length - 4)));
  if (length === 0) return K2;
  const start = BigInt(bytes.readUInt8() + 256 * bytes.readUInt8(length >> 1));
  return fold((start * K2) ^ (BigInt(length + 4 * bytes.readUInt8(length - 1)) * K3)) * K2;
}

function ofLong(bytes: Buffer, x: bigint, y: bigint): Pair {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const word = (at: number): bigint => view.getBigUint64(at, true);
  const of32 = (at: number, a: bigint, b: bigint): Pair => {
    const [start, last] = [wrap(a + word(at)), word(at + 24)];
    const sum = wrap(start + word(at + 8) + word(at + 16));
    return [wrap(sum + last), wrap(rotate(b + start + last, 21n) + rotate(sum, 44n) + start)];
  };
  let z = wrap(BigInt(bytes.length) * K1);
  const seed = wrap(rotate(y ^ K1, 49n) * K1 + word(0));
  let v: Pair = [seed, wrap(rotate(seed, 42n) * K1 + word(8))];
  let w: Pair = [wrap(rotate(y + z, 35n) * K1 + x), wrap(rotate(x + word(88), 53n) * K1)];
  const wholeBlocks = bytes.length - (bytes.length % 128);
  for (let at = 0; at < wholeBlocks; at += 64) {
    const nextZ = wrap(rotate(x + y + v[0] + word(at + 16), 37n) * K1) ^ w[1];
    y = wrap(rotate(y + v[1] + word(at + 48), 42n) * K1) ^ v[0];
    [x, z] = [rotate(z ^ w[0], 33n), nextZ];
    [v, w] = [of32(at, wrap(v[1] * K1), z + w[0]), of32(at + 32, x + w[1], y)];
  }
  y += rotate(w[0], 37n) * K0 + z;
  x += rotate(v[0] + z, 49n) * K0;
  for (let end = bytes.length; end > wholeBlocks; end -= 32) {
    y = rotate(y - x, 42n) * K0 + v[1];
    w[0] += word(end - 16);
    x = rotate(x, 49n) * K0 + w[0];
    w[0] += v[0];
    v = of32(end - 32, ...v);
  }
  [x, y] = [mix(x, v[0]), mix(y, w[0])];
  return [wrap(mix(x + v[1], w[1]) + y), mix(x + w[1], y + v[1])];
}
