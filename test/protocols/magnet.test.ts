import fc from 'fast-check';
import { expect, it } from 'vitest';
import { magnetPeers, parseMagnetOrHash } from '../../protocols/magnet.js';

const V1 = '00443214c74254b635cf84653a56d7c675be77df';
const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';
const V2 = 'ab'.repeat(20) + 'cd'.repeat(12);

it.each([
  [V1, V1],
  [`  ${V1.toUpperCase()}\r`, V1],
  [BASE32, V1],
  [BASE32.toLowerCase(), V1],
  [V2, V2.slice(0, 40)],
  [`1220${V2}`, V2.slice(0, 40)],
  [`magnet:?xt=urn:btih:${V1}&dn=a%20b`, V1],
  [`MAGNET:?DN=100%&XT=URN:BTIH:${BASE32}`, V1],
  [`magnet:?dn=x&amp;xt=urn%3Abtih%3A${V1}`, V1],
  [`magnet:?xt.1=urn:ed2k:0123&xt.2=urn:btih:${V1}`, V1],
  [`magnet:?xt=urn:btmh:1220${V2}`, V2.slice(0, 40)],
  [`magnet:?xt=urn:btmh:1220${V2}&xt=urn:btih:${V1}`, V1],
  [encodeURIComponent(`magnet:?xt=urn:btih:${V1}&dn=100%+sure`), V1],
  [encodeURIComponent(encodeURIComponent(`magnet:?dn=a&xt=urn:btih:${V1}`)), V1],
  [`magnet:${encodeURIComponent(`?xt=urn:btih:${V1}`)}`, V1],
  [`magnet:?dn=x&#38;xt=urn:btih:${V1}\\u0026tr=y`, V1],
  [`<magnet:?xt=urn:btih:${V1}>`, V1],
  [`magnet:?xt=urn:btih:${V1}.`, V1],
  [`\u200e“${V1.slice(0, 20)}\u200b${V1.slice(20)}”`, V1],
  [`urn:btih:${BASE32}`, V1],
])('reads %j', (text, infohash) => expect(parseMagnetOrHash(text)).toBe(infohash));

it.each([
  '',
  'ubuntu',
  V1.slice(1),
  `${V1}0`,
  `magnet:?dn=${V1}`,
  `magnet:?xt=urn:btih:${V1.slice(1)}`,
  `magnet:?xt=urn:btmh:1114${V1}`,
  `magnet:?xt=urn:sha1:${BASE32}`,
  `https://example.org/?xt=urn:btih:${V1}`,
])('finds no hash in %j', (text) => expect(parseMagnetOrHash(text)).toBeUndefined());

it('gives the peers that a link names by address, and no host names', () => {
  const link = `magnet:?xt=urn:btih:${V1}&x.pe=192.0.2.1:80&x.pe=%5B2001:db8::1%5D:81&x.pe=example.org:82&x.pe=bad`;
  expect(magnetPeers(link)).toEqual(['192.0.2.1:80', '[2001:db8::1]:81']);
});

it('finds the hash among any other parameters, and never throws', () => {
  const property = fc.property(fc.string({ unit: 'binary' }), (text) => {
    expect(parseMagnetOrHash(`magnet:?xt=urn:btih:${V1}&dn=${text}`)).toBe(V1);
    expect(parseMagnetOrHash(`magnet:?${text}`)).toBeUndefined();
  });
  fc.assert(property, { seed: 1 });
});
