/** One whole number among words, as in "1,234 friends". */
const COUNT = /^\D*?(\d{1,3}(?:[,.'’ ]\d{3})+|\d+)(?! ?[kKmM]\b)\D*$/;
/** A site's count takes in accounts that it no longer lists, so a whole list may lack this share of it, and one more. */
const UNLISTED_SHARE = 0.1;

/** The length that a site states for a list. Undefined for text that is no exact number, such as "1.2K". */
export function readCount(text: string | undefined): number | undefined {
  const digits = text && COUNT.exec(text)?.[1];
  return digits ? Number(digits.replace(/\D/g, '')) : undefined;
}

export function fallsShort(length: number, stated: number): boolean {
  return length === 0 ? stated > 0 : length + 1 < stated * (1 - UNLISTED_SHARE);
}
