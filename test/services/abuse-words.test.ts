import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { AbuseWords, builtInAbuseWords } from '../../services/abuse-words.js';

describe('with fruit for the sexual terms, and tools for the minors', () => {
  const words = new AbuseWords({
    sexual: { certain: 'mango*, манго, 芒果', possible: 'plum, 梅子' },
    minor: { certain: 'chisel, cold saw, 凿子', possible: 'hammer, молот*, 锤子' },
    age: { certain: '+kg, pound* net, 斤', possible: 'oz' },
    harmless: 'plum pudding, hammer horror',
  });

  it.each([
    ...[
      'Mangoes.and.a.long.way.to.the.HAMMER',
      'plum on a long way to the chisel',
      'ＰＬＵＭ_hammer',
      'hammer of the plum',
    ],
    ...['plum (cold-saw)', '2020plum01chisel', 'манго молотом', '芒果和很多很多的锤子', '梅子的锤子', '芒果hammer'],
    ...[
      'plum 9kg',
      'plum far far far away 17-pounds-net',
      '梅子12斤',
      'plum 12 oz',
      'plum pudding plum hammer',
      'plum v2.9kg',
    ],
  ])('blocks "%s", as a name or a path', (text) => {
    expect([words.matches(text), words.matches('folder', ['other', `a/${text}.bin`])]).toEqual([true, true]);
  });

  it.each([
    ...[
      'mango',
      'chisel hammer',
      'mango plum',
      'plumber chisel',
      'mango sledgehammer',
      'plum a long way from the hammer',
    ],
    ...['plum pudding chisel', 'mango hammer horror', 'plum 18kg', 'plum 117kg', 'plum 09kg', 'plum 9 kg', 'plum 9kgs'],
    ...['plum s01e12 oz', '梅子和很多很多的锤子'],
  ])('lets "%s" pass', (text) => {
    expect([words.matches(text), words.matches('folder', [text])]).toEqual([false, false]);
  });

  it('stops reading paths that normalising makes very long', () => {
    const paths = (count) => [...Array(count).fill('\ufdfa'.repeat(1000)), 'plum chisel'];
    expect([10, 300].map((count) => words.matches('folder', paths(count)))).toEqual([true, false]);
  });

  it('joins a name with a path only by a clear mark of a minor, and never two paths', () => {
    expect(words.matches('plum', ['chisel'])).toBe(true);
    expect(words.matches('9kg', ['plum'])).toBe(true);
    expect(words.matches('mango', ['hammer'])).toBe(false);
    expect(words.matches('folder', ['mango', 'chisel'])).toBe(false);
  });
});

describe('builtin:abuse', () => {
  it.each([
    ...['Sex.Education.S01E12.1080p', 'Sex and the City S04E11 Little Girls', 'Spy Kids 2 (2002)', 'Kids.1995.BluRay'],
    ...['Children of Men', '12 Years a Slave', '12 лет рабства', 'The 40 Year Old Virgin', 'xXx 2002', "Child's Play"],
    ...[
      'The Naked Gun 2 12 (1991)',
      'Sex, Lies, and Videotape',
      'The Sex Lives of College Girls',
      'Essex Boys for kids',
    ],
    ...[
      'Talking to Your Kids About Sex.epub',
      'Middlesex - Jeffrey Eugenides',
      "Midnight's Children",
      'Childhoods End',
    ],
    ...['Lee Child - The Naked Truth', 'Sex Pistols - Kids on the Street', 'The New Pornographers - Kid Gloves'],
    ...[
      'Toddlers and Tiaras S01',
      'Les Enfants du paradis',
      'El niño con el pijama de rayas',
      'Wir Kinder vom Bahnhof Zoo',
    ],
    ...[
      'Секс в большом городе 6 сезон',
      'Дети капитана Гранта',
      '幼女戦記 第01-12話',
      '天气之子',
      '未成年裁判',
      '소년심판',
    ],
    ...[
      'Nude Descending a Staircase in D minor',
      'Data Analysis for Kids',
      'Yo La Tengo - 12 Yo - Grapes',
      'Lolita (1962)',
    ],
    ...['The Rape of Nanking', 'Masters of Sex S02E05', 'Violin for Children', 'Eighth Grade', 'Stand by Me'],
  ])('lets "%s" pass', (name) => {
    expect(builtInAbuseWords().matches(name, [`${name}/${name}.mkv`])).toBe(false);
  });

  it('can match by each of its entries, which hold no sign that a pattern would read', () => {
    const { sexual, minor, age, harmless } = parse(readFileSync('blocklists/abuse.yaml', 'utf8'));
    const all = ({ certain, possible }) => `${certain}, ${possible}`.split(', ');
    for (const entry of [sexual, minor, age].flatMap(all).concat(harmless.split(', ')))
      expect(entry).toMatch(/^\+?[\p{L} ]+\*?( \p{L}+)?$/u);
    const [fruit, tool] = [
      { certain: 'mango', possible: 'plum' },
      { certain: 'chisel', possible: 'hammer' },
    ];
    const bySexual = new AbuseWords({ sexual, minor: tool, age: tool, harmless });
    const byMinor = new AbuseWords({ sexual: fruit, minor, age, harmless });
    const plain = (entry) => entry.replace(/[*+]/g, '');
    expect(all(sexual).filter((entry) => !bySexual.matches(`${plain(entry)} hammer`))).toEqual([]);
    const minors = [...all(minor).map(plain), ...all(age).map((unit) => `9${plain(unit)}`)];
    expect(minors.filter((text) => !byMinor.matches(`plum ${text}`))).toEqual([]);
  });
});
