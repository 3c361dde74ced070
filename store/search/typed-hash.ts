import { parseMagnetOrHash } from '../../protocols/magnet.js';

/** As clients and sites put it before a hash: "Info Hash v1:", "Torrent hash =", "BTIH". */
const LABEL = /^(?:[\p{L}\d _()-]{1,30}[:=：]|(?:(?:torrent|info)[ _-]?)*(?:hash|btih)(?: v[12])?\s)\s*/iu;
const IN_GROUPS = /^[\da-f]{2,32}(?:[\s:-]+[\da-f]{2,32})+$/i;
const IN_ADDRESS = /[/=:]([\da-f]{40}|[\da-f]{64})(?![\da-z])/i;
const ADDRESS = /^(?:https?:\/\/|[\w.:[\]-]*\/)\S+$/i;

/** The hash in a search's text: a magnet link, a bare hash, one with a label or in groups, or the address of its page. */
export function typedHash(typed: string): string | undefined {
  const text = typed.trim();
  const read = (hash: string): string | undefined =>
    parseMagnetOrHash(IN_GROUPS.test(hash) ? hash.replace(/[\s:-]/g, '').replace(/^.{32}$/, '') : hash);
  const unlabelled = text.replace(LABEL, '');
  // A title may have a colon, and after it a word of 32 letters that would pass for base32.
  const labelled = /\d/.test(unlabelled) ? read(unlabelled) : undefined;
  return read(text) ?? labelled ?? (ADDRESS.test(text) ? read(IN_ADDRESS.exec(text)?.[1] ?? '') : undefined);
}
