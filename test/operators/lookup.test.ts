import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { lookup } from '../../operators/lookup.js';
import { mistakes, through } from '../support/config.js';
import { drive } from '../support/engine.js';
import { sighting, torrent } from '../support/events.js';
import { scratch } from '../support/scratch.js';
import { row } from '../support/sinks.js';
import { fileWith, sql, weir } from '../support/weir.js';

const MMDB = 'sample/networks.mmdb';

/** The fields that each event gains. */
function added(options, ...events) {
  const operator = drive(lookup(options));
  operator.emit(...events);
  const gained = (event) => Object.entries(event.fields ?? event).filter(([name]) => !(name in sighting(0)));
  return operator.out.map((event) => Object.fromEntries(gained(event)));
}
const ofClients = (...clients) => clients.map((client) => sighting(0, { client }));
const fromAddresses = (...addresses) => addresses.map((address) => sighting(0, { address }));

describe('a CSV file', () => {
  const clean = 'client,vendor,home_page\nLT,"Rasterbar, é",a\nTR,Transmission,\n';

  it.each([
    ['as written', clean],
    ['from Excel', `\ufeff${clean.replaceAll('\n', '\r\n')},,\r\n`],
    ['with semicolons', 'sep=;\nclient;vendor;home_page\nLT;Rasterbar, é;a\nTR;Transmission;'],
    ['gzipped, in UTF-16', gzipSync(Buffer.from(`\ufeff${clean}`, 'utf16le'))],
    ['with tabs', 'client\tvendor\thome_page\nLT\tRasterbar, é\ta\nTR\tTransmission'],
    [
      'as typed',
      'Our clients\n\nCLIENT , Vendor, Home Page,\n\n lt , "Rasterbar, é" , a\ntr,Transmission\nTR,Transmission\n',
    ],
  ])('%s', (_, text) => {
    expect(added({ file: fileWith('clients.csv', text), by: ['client'] }, ...ofClients('LT', 'TR', 'UT', ''))).toEqual([
      { vendor: 'Rasterbar, é', home_page: 'a' },
      { vendor: 'Transmission' },
      {},
      {},
    ]);
  });

  it('by the key as it is spelt, and in another case only if that leaves no doubt', () => {
    const file = fileWith('t.csv', 'client,x\nLT,libtorrent\nlt,rTorrent\nTR,Transmission');
    expect(added({ file, by: ['client'] }, ...ofClients('LT', 'lt', 'Lt', 'tr')).map(({ x }) => x)).toEqual([
      'libtorrent',
      'rTorrent',
      undefined,
      'Transmission',
    ]);
  });

  it('by a nested field that is a long id', () => {
    const file = fileWith('t.csv', 'id,x\n1500000000000000121,a\n1500000000000000122,b');
    expect(added({ file, by: ['peer.id'], key: ['id'] }, row({ peer: { id: 1500000000000000122n } }))).toEqual([
      { x: 'b' },
    ]);
  });

  it('by several columns of other names, for chosen fields, as an allow list', () => {
    const file = fileWith('t.csv', 'code,n,name,other\nLT,1,one,x\nLT,2,two,x');
    const options = { file, by: ['client', 'id'], key: ['code', 'n'], fields: ['name'], rename: { name: 'word' } };
    expect(added({ ...options, unmatched: 'drop' }, sighting(2), sighting(3))).toEqual([{ word: 'two' }]);
  });

  it('gives back any text that was quoted into it', () => {
    const text = fc.string({ unit: fc.constantFrom(...'a",;\t|\n\r é'), maxLength: 6 }).map((inner) => `<${inner}>`);
    const property = fc.property(text, fc.constantFrom(...',;\t|'), (value, delimiter) => {
      const file = fileWith('t.csv', `client${delimiter}x\nLT${delimiter}"${value.replaceAll('"', '""')}"\n`);
      expect(added({ file, by: ['client'] }, sighting(0))).toEqual([{ x: value }]);
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it.each([
    ['clients,vendor\nLT,a', 'unknown column "client"; did you mean "clients"?'],
    ['client,vendor\nLT,a\n\nLT,b', 'lines 2 and 4 give different values for the same client'],
    ['client,vendor\nLT,a,b', 'line 2: 3 cells under 2 columns'],
    ['client,vendor\nLT,"a', 'line 2: a quote is never closed'],
    ['client,a,A\nLT,1,2', 'two columns are named "a"'],
    ['client,kind\nLT,a', 'sighting events already have a "kind"'],
    ['', 'unknown column "client"'],
    [Buffer.from('client,vendor\nLT,é', 'latin1'), 'line 2: not UTF-8'],
  ])('%j is a mistake', async (text, message) => {
    const pipeline = through('sighting', [`lookup: { file: ${fileWith('t.csv', text)}, by: client }`]);
    expect(await mistakes(pipeline)).toEqual([expect.stringContaining(message)]);
  });
});

describe('an MMDB file', () => {
  const harbour = { country: 'DE', asn: 64496, network: 'Harbour Fibre' };

  it('gives country and network for either family, and nothing for what is no known address', () => {
    const events = fromAddresses(
      '198.18.7.255',
      '2001:db8:a:1::1',
      '::ffff:198.18.0.1',
      '10.0.0.1',
      '198.18.0.1x',
      undefined,
    );
    expect(added({ file: MMDB }, ...events)).toEqual([harbour, harbour, harbour, {}, {}, {}]);
  });

  it('gives other fields by name or path', () => {
    expect(added({ file: MMDB, fields: ['city', 'location.latitude'] }, ...fromAddresses('198.18.8.0'))).toEqual([
      { city: 'Sendai', location_latitude: 38.3 },
    ]);
  });

  it('is refused when it is cut short', () => {
    const file = fileWith('cut.mmdb', readFileSync(MMDB).subarray(0, 1000));
    expect(() => lookup({ file })).toThrow('cut.mmdb: it is not a whole MaxMind DB');
  });

  it('is named in a warning when no event has an address in it', () => {
    const operator = drive(lookup({ file: MMDB }));
    operator.emit(torrent(1), ...fromAddresses(undefined));
    operator.input.complete();
    expect(operator.run.logged).toEqual([`lookup: ${MMDB} had nothing for the address of any of 2 events`]);
  });

  it('gives fields that are stored with sightings, whose addresses are not', async () => {
    const data = scratch();
    const pipeline = fileWith(
      'p.yaml',
      `streams:
        a:
          source: { capture: { paths: sample/base.pcap.gz } }
          only: sighting
          operators: [lookup: { file: ${MMDB} }, map: { set: { prefix: 'address.substring(0, 4)' }, keep_addresses: true }]
          sinks: clickhouse`,
    );
    const { code, err } = await weir('run', pipeline, '--data', data);
    expect([code, err]).toEqual([0, expect.not.stringContaining('not stored')]);
    const query = `SELECT DISTINCT fields['prefix'] AS prefix, fields['asn'] AS asn, address FROM sightings
      WHERE fields['country'] = 'DE' ORDER BY prefix`;
    expect(await sql(data, query)).toEqual([
      { prefix: '198.', asn: '64496', address: '' },
      { prefix: '2001', asn: '64496', address: '' },
    ]);
  });
});
