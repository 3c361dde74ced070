import { expect, it } from 'vitest';
import { TransportOdds } from '../../../protocols/peer/transport-odds.js';

/** Dials `count` peers, of which each transport reaches its share, evenly spread. Gives the part that went by TCP. */
function dial(odds, shares, count) {
  const dials = { tcp: 0, utp: 0 };
  for (let n = 0; n < count; n++) {
    const transport = odds.choose();
    const reached = (dialled) => Math.floor(dialled * shares[transport]);
    odds.note(transport, reached(++dials[transport]) > reached(dials[transport] - 1));
  }
  return dials.tcp / count;
}

it.each([
  ['uTP where both reach as many, since a silent SYN costs more', { tcp: 0.15, utp: 0.15 }, 0],
  ['TCP where it reaches far more', { tcp: 0.3, utp: 0.1 }, 1],
  ['TCP where UDP is filtered', { tcp: 0.1, utp: 0 }, 1],
])('settles on %s', (_, shares, byTcp) => {
  const odds = new TransportOdds();
  dial(odds, shares, 1000);
  expect(dial(odds, shares, 1000)).toBeCloseTo(byTcp, 1);
});

it('changes over when the network does', () => {
  const odds = new TransportOdds();
  dial(odds, { tcp: 0.15, utp: 0.2 }, 5000);
  expect(odds.best).toBe('utp');
  dial(odds, { tcp: 0.15, utp: 0 }, 2000);
  expect(odds.best).toBe('tcp');
});
