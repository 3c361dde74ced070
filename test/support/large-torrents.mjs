// `info` dictionaries that cost far more than their size suggests, and one like the largest that people really share.
// They are written as text, since encoding a million objects would take longer than Weir does to read them.
import { hash } from 'node:crypto';

const string = (text) => `${Buffer.byteLength(text)}:${text}`;
const repeated = (count, make) => Array.from({ length: count }, (_, n) => make(n)).join('');

function torrent(name, content) {
  const info = Buffer.from(
    `d${content}4:name${string(name)}12:piece lengthi8796093022208e6:pieces20:${'7'.repeat(20)}e`,
  );
  return {
    name,
    info,
    infohash: hash('sha1', info),
    bytes: Buffer.concat([Buffer.from('d4:info'), info, Buffer.from('e')]),
  };
}

const withPaths = (name, count, partsOf) =>
  torrent(
    name,
    `5:filesl${repeated(count, (n) => `d6:lengthi${n % 10}e4:pathl${partsOf(n).map(string).join('')}ee`)}e`,
  );

/** Characters in no order, so that hardly two paths share a token. */
function han(seed, length) {
  const bytes = hash('sha512', String(seed), 'buffer');
  const characters = (_, n) => 0x4e00 + ((bytes.readUInt16LE(n % 63) + 997 * n) % 20_000);
  return String.fromCharCode(...Array.from({ length }, characters));
}

export const REAL_FILE_COUNT = 166_067;
export const realPathOf = (n) => [
  `Volume ${n % 400}`,
  `chapter ${hash('sha1', String(n >> 5)).slice(0, 8)}`,
  `page-${n}.jpg`,
];

export const largeTorrents = {
  real: (count = REAL_FILE_COUNT) => withPaths('Scanned library', count, realPathOf),
  chinesePaths: (count = 25_000) => withPaths('Chinese paths', count, (n) => [han(n, 80)]),
  /** NFKC makes 18 characters of each U+FDFA. */
  growingPaths: (count = 100_000) => withPaths('Growing paths', count, (n) => ['\ufdfa'.repeat(80) + n]),
  tinyFiles: (count = 1_200_000) => withPaths('Tiny files', count, (n) => [n.toString(36)]),
  /** Each empty folder's path would be a copy of its parent's long name. */
  emptyFolders: (count = 500_000) => {
    const folders = repeated(count, (n) => `${string(n.toString(36))}de`);
    return torrent('Empty folders', `9:file treed${string('d'.repeat(count))}d${folders}ee12:meta versioni2e`);
  },
  emptyParts: (count = 7_000_000) => torrent('Empty parts', `5:filesld6:lengthi1e4:pathl${'0:'.repeat(count)}eee`),
};
