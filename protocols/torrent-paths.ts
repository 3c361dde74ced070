/** A v2 tree names each folder once, so a small file could otherwise unfold into gigabytes of paths. */
export const MAX_PATH_CHARACTERS = 64_000_000;

/** A file's path from its parts. An empty part or a lone dot names no folder. */
export function joinPath(parts: readonly (string | undefined)[]): string {
  return parts.filter((part) => part && part !== '.').join('/');
}
