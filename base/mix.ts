import { randomInt } from 'node:crypto';

/** So that whoever chooses the texts can't aim at one slot. */
const SEED = randomInt(2 ** 31);

/** One step of a quick hash for choosing a slot in a table. Its high bits are the good ones. */
export const mix = (hash: number, value: number): number => Math.imul(hash ^ (hash >>> 15) ^ value, 0x9e3779b1);

/** The two ends of an exchange are asked for several times in a row. */
const recent = { texts: ['', ''], hashes: Int32Array.of(SEED, SEED), latest: 0 };

/** Such a hash of an address or other short text. It differs from one process to the next. */
export function mixedText(text: string): number {
  const { texts, hashes } = recent;
  if (text === texts[recent.latest]) return hashes[recent.latest] as number;
  const other = (recent.latest ^= 1);
  if (text !== texts[other]) {
    let hash = SEED;
    for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at));
    texts[other] = text;
    hashes[other] = hash;
  }
  return hashes[other] as number;
}
