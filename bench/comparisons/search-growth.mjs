// The searches of the `search` benchmark on a store of four times the size.
import { measureWeir, shares, weirStore } from '../search/stores.mjs';

const SEARCHES = { newest: {}, 'best match': { match: 'best' }, 'by announces': { sort: 'announces' } };

export default async function ({ full }) {
  const count = full ? 5_000_000 : 100_000;
  const timesFor = async (size) => measureWeir(await weirStore(size, full), Object.values(SEARCHES));
  const [small, large] = [await timesFor(count), await timesFor(4 * count)];
  return Object.keys(SEARCHES).flatMap((name, index) =>
    shares(name, (share) => ({
      weir: large[index][share],
      beside: 'a quarter of the store',
      other: small[index][share],
    })),
  );
}
