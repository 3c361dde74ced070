/** Longer text is no user's name: the selector has caught something else. */
export const MAX_NAME_LENGTH = 256;

/** A name as a browser shows it, whatever white space and Unicode form its page uses. */
export function tidyName(text: string): string {
  return text.replace(/\s+/g, ' ').trim().toWellFormed().normalize();
}

/** Equal for two spellings of one user's name. */
export function nameKey(name: string, caseSensitive = false): string {
  return caseSensitive ? name : name.toLowerCase();
}
