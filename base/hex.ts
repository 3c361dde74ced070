const DIGITS = Int8Array.from({ length: 128 }, (_, code) => '0123456789abcdef'.indexOf(String.fromCharCode(code)));

/** The value of the lower-case hex digit at `index`, and -1 for any other character. */
export const hexDigitAt = (text: string, index: number): number => DIGITS[text.charCodeAt(index)] ?? -1;

/** A pattern branches on digit or letter, which in a hash is chance, and so takes twice as long. */
export function isHex(text: string): boolean {
  let all = 0;
  for (let index = 0; index < text.length; index++) all |= hexDigitAt(text, index);
  return all >= 0;
}
