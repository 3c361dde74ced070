const DIGITS = Int8Array.from({ length: 128 }, (_, code) => '0123456789abcdef'.indexOf(String.fromCharCode(code)));

/** Lower case only. A pattern branches on digit or letter, which in a hash is chance, and so takes twice as long. */
export function isHex(text: string): boolean {
  let all = 0;
  for (let index = 0; index < text.length; index++) all |= DIGITS[text.charCodeAt(index)] ?? -1;
  return all >= 0;
}
