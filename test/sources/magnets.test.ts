import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decoded } from '../../protocols/input/decode.js';
import { readLinkList } from '../../sources/magnets/link-list.js';
import { hashOf } from '../support/events.js';
import { seeder, torrentOf } from '../support/peers.js';
import { scratch } from '../support/scratch.js';
import { describeWithLibtorrent, startSwarm } from '../support/swarm.js';
import { fileWith, set, sql, start, weir } from '../support/weir.js';

const link = (infohash) => `magnet:?xt=urn:btih:${infohash}`;
const [A, B] = [hashOf(1), hashOf(2)];

async function entriesOf(...chunks) {
  const entries = [];
  for await (const entry of readLinkList(decoded(chunks.map((chunk) => Buffer.from(chunk))))) entries.push(entry);
  return entries;
}
const hashesOf = async (...chunks) => (await entriesOf(...chunks)).map(({ line, infohash }) => [line, infohash]);

describe('a list of links', () => {
  const clean = `# wanted\n${link(A)}&dn=Café\n\n${B}\n`;
  const expected = [
    [2, A],
    [4, B],
  ];

  it.each([
    ['clean', clean],
    ['with a BOM and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
    ['with CR alone', clean.replaceAll('\n', '\r')],
    ['as UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
    ['as Latin-1', Buffer.from(clean, 'latin1')],
    ['in capitals, without a last line end', clean.toUpperCase().trim()],
    ['indented, with comments', `  # ${A}\n\t${link(A)} # not ${B}\n \n ${B}  a title\n`],
    ['from a spreadsheet', `"# wanted, all",\n"One, two","${link(A)}&dn=a,b"\n,\nThree;${B};5\n`],
  ])('reads the same %s', async (_, text) => expect(await hashesOf(text)).toEqual(expected));

  it('reads the same wherever it is cut', async () => {
    const bytes = Buffer.from(`\ufeff${clean.replaceAll('\n', '\r\n')}`);
    const property = fc.asyncProperty(fc.nat(bytes.length), async (cut) => {
      expect(await hashesOf(bytes.subarray(0, cut), bytes.subarray(cut))).toEqual(expected);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('reads on after a name with spaces, # and &', async () => {
    const lines = [`magnet:?dn=Pond Life #3 & 4&xt=urn:btih:${A} # a note`, `${link(B)}&dn=Pond Life&x.pe=127.0.0.1:1`];
    expect(await entriesOf(lines.join('\n'))).toMatchObject([{ infohash: A }, { infohash: B, peers: ['127.0.0.1:1'] }]);
  });

  it('loses no link that shares a line', async () => {
    expect(await entriesOf(`${link(A)}&dn=a,${link(B)} ${link('abc')}`)).toMatchObject([
      { infohash: A },
      { infohash: B },
      { problem: expect.stringContaining('no whole BitTorrent hash') },
    ]);
  });

  it('says what is wrong with a line', async () => {
    expect(await entriesOf(`${A.slice(1)}\nubuntu`)).toMatchObject([
      { line: 1, problem: expect.stringContaining('has 39 hex digits') },
      { line: 2, problem: '"ubuntu" is neither a magnet link nor an info-hash' },
    ]);
  });

  it('refuses what is no list', async () => {
    await expect(entriesOf(Buffer.alloc(100))).rejects.toThrow('line 1 is not text');
    expect(await entriesOf('\n', 'x'.repeat(2 ** 20 + 1))).toMatchObject([
      { line: 2, problem: 'a line may take up to 1 MiB' },
    ]);
  });
});

const names = async (data) => (await sql(data, 'SELECT name FROM torrents')).map(({ name }) => name).sort();

it('takes links from standard input, dials their peers, completes a bare row, and fetches nothing twice', async () => {
  const wanted = torrentOf('over IPv6');
  const peer = await seeder([wanted], { address: '::1' });
  const data = scratch();
  const bare = fileWith('dump.csv', `hash,name,date,seeders\n${wanted.infohash},as an index named it,2018-05-10,3`);
  expect((await weir('import', bare, '--data', data)).err).toContain('rows read 1\n');
  for (const summary of ['', 'already stored 1']) {
    const run = start(['run', 'magnets', '--data', data, ...set({ bootstrap: '', allow_private: true })]);
    run.stdin.end(`${link(wanted.infohash)}&x.pe=[::1]:${peer.port}\n`);
    expect(await run.ended).toMatchObject({ code: 0, err: expect.stringContaining(summary) });
  }
  expect(await sql(data, 'SELECT name, file_count, toDate(added) AS day, seeders FROM torrents')).toEqual([
    { name: 'over IPv6', file_count: 1, day: '2018-05-10', seeders: 3 },
  ]);
  expect(peer.connections).toBe(1);
});

describeWithLibtorrent('the magnets pipeline', () => {
  it('stores what the swarm has, and names each line that failed', async () => {
    const { bootstrap, torrents } = await startSwarm({ nodes: 6, torrents: 6 });
    const lines = torrents.map(({ infohash, infohash_v2 }) =>
      infohash_v2 ? `magnet:?xt=urn:btmh:1220${infohash_v2}` : link(infohash),
    );
    const list = fileWith('list.txt', [...lines, A, 'nonsense'].join('\n'));
    const data = scratch();
    const params = { paths: list, bootstrap: bootstrap[0], host: '127.0.0.1', allow_private: true };
    const { code, err } = await weir('run', 'magnets', '--data', data, ...set(params));
    expect(await names(data)).toEqual(torrents.map(({ name }) => name).sort());
    expect(err).toContain(`list.txt:7: ${A}: no peers`);
    expect(err).toContain('list.txt:8: "nonsense" is neither');
    expect(code).toBe(1);
  });
});
