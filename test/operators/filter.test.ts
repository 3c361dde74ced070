import { expect, it } from 'vitest';
import { filterEvents } from '../../operators/filter.js';
import { drive } from '../support/engine.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';

const file = (path) => ({ path, size: 1 });
const events = [
  sighting(0, { kind: 'get_peers', client: '' }),
  sighting(1, { time: T0 + 86_400e6 }),
  torrent(2, { name: 'ＵＢＵＮＴＵ 22.04', size: 2e9, comment: 'hello' }),
  torrent(3, { name: 'a'.repeat(5000) + '!', size: 5, files: [file('a.txt'), file('setup.EXE')] }),
];

it.each([
  [{ keep: [{ kind: 'announce' }] }, [1]],
  [{ keep: [{ kind: ['announce', 'get_peers'], port: '6881' }] }, [0, 1]],
  [{ keep: [{ infohash: hashOf(2).toUpperCase() }] }, [2]],
  [{ keep: [{ size: { min: '1GB' } }, { type: 'sighting' }] }, [0, 1, 2]],
  [{ keep: [{ size: { min: 1, max: 5 }, file_count: 2 }] }, [3]],
  [{ keep: [{ time: { min: '2026-01-02' } }] }, [1]],
  [{ keep: [{ name: { contains: 'Ubuntu' } }] }, [2]],
  [{ keep: [{ comment: { exists: true } }, { client: { exists: true } }] }, [1, 2]],
  [{ keep: [{ client: { exists: false } }] }, [0, 2, 3]],
  [{ drop: [{ files: { matches: '\\.exe$' } }] }, [0, 1, 2]],
  [{ drop: [{ name: { matches: '^(a+)+$' } }] }, [0, 1, 2, 3]],
  [{ where: 'size > 1e9 || kind == "announce"' }, [1, 2]],
  [{ where: '!(size > 5)', keep: [{ type: 'torrent' }] }, [3]],
  [{ drop: [{}, { name: {} }], keep: [{ size: {} }] }, [0, 1, 2, 3]],
])('%j', (options, kept) => {
  const operator = drive(filterEvents(options));
  operator.emit(...events);
  expect(operator.out.map((event) => events.indexOf(event))).toEqual(kept);
  expect(operator.stage.dropped).toBe(4 - kept.length);
});

it("bounds a row's times and numbers although they are text", () => {
  const operator = drive(
    filterEvents({ keep: [{ seen: { min: '2026-01-02' }, n: { max: 5 }, time: { min: '2026-01-01' } }] }),
  );
  const rows = [
    ['2026-01-03T00:00:00Z', '5'],
    ['2026-01-01', 1],
    ['2026-01-03', ''],
    ['2026-01-03', '10'],
  ];
  operator.emit(...rows.map(([seen, n]) => ({ type: 'row', time: T0, key: '', fields: { seen, n } })));
  expect(operator.out.map(({ fields }) => fields.n)).toEqual(['5']);
});
