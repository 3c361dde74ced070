import type { Connection } from '../connection/connection.js';
import { findTorrents, type Search } from './search.js';
import { typedHash } from './typed-hash.js';
import { suggestionFor } from './typing-errors.js';

/** Why a search found nothing, where that is more than that no name matches. */
export type Advice =
  | { kind: 'not stored'; hash: string }
  | { kind: 'broken link'; problem: string }
  | { kind: 'best would match' }
  /** `suggestion` is the whole text, corrected. It has results with the same filters. */
  | { kind: 'typing error'; suggestion: string };

export async function adviceFor(connection: Connection, search: Search): Promise<Advice | undefined> {
  const text = search.text.trim();
  const hash = typedHash(text);
  if (hash) return { kind: 'not stored', hash };
  const problem = linkProblem(text);
  if (problem) return { kind: 'broken link', problem };
  if (!text) return undefined;
  const asBest = { ...search, match: 'best', sort: 'newest', limit: 1, offset: 0 } as const;
  if (search.match === 'exact' && (await findTorrents(connection, asBest)).length > 0)
    return { kind: 'best would match' };
  const suggestion = await suggestionFor(connection, search);
  return suggestion ? { kind: 'typing error', suggestion } : undefined;
}

function linkProblem(text: string): string | undefined {
  if (/^[\da-f]{36,70}$/i.test(text)) return `An info-hash has 40 or 64 hex digits, and this has ${text.length}.`;
  if (!/^magnet:/i.test(text)) return undefined;
  const [, kind = '', digits = ''] = /xt=urn:(btih|btmh):([^&]*)/i.exec(text) ?? [];
  if (!kind) return 'This magnet link names no torrent: it has no "xt=urn:btih:" or "xt=urn:btmh:".';
  const expected = kind.toLowerCase() === 'btih' ? '40 hex digits or 32 in base32' : '1220 and 64 hex digits';
  const isLengthRight = (kind.toLowerCase() === 'btih' ? [32, 40] : [68]).includes(digits.length);
  const fault = isLengthRight ? 'a character that is not one of them' : `${digits.length} characters`;
  return `This magnet link's hash should be ${expected}, but it has ${fault}.`;
}
