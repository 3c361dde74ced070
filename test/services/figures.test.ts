import { expect, it } from 'vitest';
import { describeFigures } from '../../services/status/figures.js';

it('gives sizes their unit, and leaves out what is unknown or unset', () => {
  const figures = { nodes_sampled: 1234.4, reachable: 'not yet', reply_percent: '', store_bytes: 3 * 2 ** 20 };
  const words = ['nodes sampled 1,234', 'reachable not yet', 'store 3.0 MiB'];
  expect(describeFigures(Object.entries({ ...figures, store_cap_bytes: 0 }))).toEqual(words);
  expect(describeFigures([['store_cap_bytes', 2 ** 30]])).toEqual(['store cap 1.0 GiB']);
});
