import { describe, expect, it } from 'vitest';
import { rateLimit } from '../../operators/rate-limit.js';
import { drive } from '../support/engine.js';
import { sighting, T0 } from '../support/events.js';

const many = (count, fields) => Array.from({ length: count }, (_, n) => sighting(n, fields));
const ids = ({ out }) => out.map(({ id }) => id);

describe('waiting', () => {
  it('lets a burst through, paces the rest in order, and ends after them', async () => {
    const limiter = drive(rateLimit({ rate: '10/s', burst: 3 }));
    limiter.emit(...many(6));
    limiter.input.complete();
    expect(ids(limiter)).toEqual([0, 1, 2]);
    await limiter.advance(250);
    expect([ids(limiter), limiter.completed]).toEqual([[0, 1, 2, 3, 4], false]);
    await limiter.advance(50);
    expect([limiter.out.length, limiter.completed]).toEqual([6, true]);
  });

  it('keeps a rate above one a millisecond', async () => {
    const limiter = drive(rateLimit({ rate: '5000/s', burst: 1 }));
    limiter.emit(...many(6000));
    await limiter.advance(1000);
    expect(limiter.out).toHaveLength(5001);
  });

  it('sheds live events past its queue, and never held ones', async () => {
    const limiter = drive(rateLimit({ rate: '1/s', queue: 2 }));
    limiter.emit(...many(5));
    expect(limiter.stage).toMatchObject({ out: 1, queued: 2, dropped: 2 });
    const ticket = limiter.deliver(...many(3));
    await limiter.advance(4999);
    expect(ticket.settled).toBe(false);
    await limiter.advance(1);
    expect([ticket.settled, limiter.out.length]).toEqual([true, 6]);
  });

  it("doesn't let one key hold up or crowd out another", async () => {
    const limiter = drive(rateLimit({ rate: '1/s', by: ['kind'], queue: 10, queue_per_key: 5 }));
    limiter.emit(...many(100, { kind: 'get_peers' }), ...many(3));
    await limiter.advance(2000);
    expect(limiter.out.filter(({ kind }) => kind === 'announce')).toHaveLength(3);
    expect(limiter.stage.dropped).toBe(94);
  });

  it('leaves no timer and settles nothing when unsubscribed', () => {
    const limiter = drive(rateLimit({ rate: '1/s' }));
    const ticket = limiter.deliver(...many(3));
    limiter.subscription.unsubscribe();
    expect([limiter.run.clock.untilNext(), ticket.settled]).toEqual([undefined, false]);
  });
});

describe('dropping', () => {
  const at = (ms, fields) => sighting(0, { time: T0 + ms * 1000, id: ms, ...fields });

  it("judges by the events' time, for each key", () => {
    const limiter = drive(rateLimit({ rate: '1/s', burst: 2, mode: 'drop', by: ['client'] }));
    limiter.emit(
      at(0),
      at(1),
      at(2),
      at(3, { client: 'TR' }),
      at(999),
      at(1000),
      at(1001),
      at(9000),
      at(9001),
      at(9002),
    );
    expect(ids(limiter)).toEqual([0, 1, 3, 1000, 9000, 9001]);
  });

  it('starts afresh when an older capture follows a newer', () => {
    const limiter = drive(rateLimit({ rate: '1/s', mode: 'drop' }));
    limiter.emit(at(3_600_000), at(0), at(1), at(1000));
    expect(ids(limiter)).toEqual([3_600_000, 0, 1000]);
  });
});
