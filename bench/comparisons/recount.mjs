// Bringing a busy day's announce totals up to date after 30 s of new rows, beside counting that day whole.
import assert from 'node:assert/strict';
import { selectRows } from '../../dist/store/connection/connection.js';
import { openStore } from '../../dist/store/open.js';
import { settle } from '../../dist/store/sightings/settle.js';
import { median, scratch } from '../support.mjs';

const MIDNIGHT = Date.UTC(2026, 0, 1) * 1000;
const STEPS_A_DAY = 2880;

export default async function compare({ full }) {
  const announces = full ? 20_000_000 : 4_000_000;
  const connection = await openStore({ data: scratch() });
  const interval = Math.floor(86_000e6 / announces);
  /** A few hashes are announced often, and most seldom. */
  async function announce(first, count) {
    await connection.execute({
      sql: `INSERT INTO _sightings (kind, infohash, time, written)
            SELECT 'announce', lower(hex(SHA1(toString(floor(pow(${announces / 20}, intHash32(number) / 4294967296)))))),
              fromUnixTimestamp64Micro(toInt64(${MIDNIGHT} + number * ${interval})), ${first} FROM numbers(${first}, ${count})`,
    });
  }
  const seconds = async (work, began = performance.now()) => (await work(), (performance.now() - began) / 1000);
  await announce(0, announces);
  await settle(connection, 0);
  const [step, passes] = [Math.floor(announces / STEPS_A_DAY), []];
  for (let pass = 0; pass < 5; pass++) {
    await announce(announces + pass * step, step);
    passes.push(await seconds(() => settle(connection, announces + pass * step)));
  }
  const total = await selectRows(connection, { sql: 'SELECT sum(announces) AS total FROM daily_announces' });
  assert.deepEqual(total, [{ total: announces + 5 * step }]);
  const other = await seconds(() => settle(connection, 0));
  await connection.close();
  const what = `seconds a recount, on a day of ${announces.toLocaleString('en')} announces`;
  return [{ what, weir: median(passes), beside: 'counting the day whole', other }];
}
