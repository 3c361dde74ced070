import { expect, it } from 'vitest';
import { tokenize } from '../../operators/tokenize.js';
import { drive } from '../support/engine.js';
import { torrent } from '../support/events.js';

function searchText(fields, options) {
  const operator = drive(tokenize(options));
  operator.emit(torrent(1, fields));
  return operator.out[0].search;
}

it('emits trigrams with their punctuation, and shorter substrings for CJK', () => {
  expect(searchText({ name: 'Ｃ++ 22.04 山水 🚀🌱x' })).toMatchObject({
    name: 'c++ 22.04 山水 🚀🌱x',
    name_tokens: ['.04', '2.0', '22.', 'c++', '山', '山水', '水', '🚀🌱x'],
  });
});

it('adds every substring on request', () => {
  expect(searchText({ name: 'a中文' }, { substrings: 3 }).name_tokens).toEqual([
    'a',
    'a中',
    'a中文',
    '中',
    '中文',
    '文',
  ]);
  expect(searchText({ name: 'abcd' }, { substrings: 1 }).name_tokens).toEqual(['a', 'abc', 'b', 'bcd', 'c', 'd']);
});

it('covers the paths, with no token across two of them', () => {
  const files = ['A/bc', 'def'].map((path) => ({ path, size: 1 }));
  expect(searchText({ name: 'xyz', files })).toMatchObject({
    all: 'xyz\na/bc\ndef',
    all_tokens: ['/bc', 'a/b', 'def', 'xyz'],
  });
});
