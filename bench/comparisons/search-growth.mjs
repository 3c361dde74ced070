// The searches of the `search` benchmark on a store of four times the size.
import { measureWeir, shares, weirStore } from '../search/stores.mjs';

const SEARCHES = { 'exact and newest': { match: 'exact' }, 'best match': {}, 'by announces': { sort: 'announces' } };

export default async function ({ full }) {
  const count = full ? 5_000_000 : 100_000;
  const stores = [await weirStore(count, full), await weirStore(4 * count, full)];
  const rows = [];
  for (const [name, parameters] of Object.entries(SEARCHES)) {
    const [small, large] = [await measureWeir(stores[0], parameters), await measureWeir(stores[1], parameters)];
    rows.push(
      ...shares(name, (share) => ({ weir: large[share], beside: 'a quarter of the store', other: small[share] })),
    );
  }
  return rows;
}
