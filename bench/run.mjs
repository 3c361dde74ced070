// usage: npm run bench [-- --full] [-- NAME…]
// Each file in comparisons/ exports a function that takes `{ full }`, checks that all sides give the same answer, and
// returns rows of `{ what, weir, beside?, other?, atLeast?, atMost? }`. A target applies to the ratio where the row
// has an `other`, and else to Weir's own figure.
import { readdirSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { cleanUp } from './support.mjs';

const { values, positionals } = parseArgs({ options: { full: { type: 'boolean' } }, allowPositionals: true });
const known = readdirSync(new URL('comparisons', import.meta.url)).map((file) => file.replace('.mjs', ''));
const unknown = positionals.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`unknown benchmark ${unknown.join(', ')}; choose from ${known.join(', ')}`);
  process.exit(2);
}

const figure = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

function describe({ what, weir, beside, other, atLeast, atMost }) {
  const result = other === undefined ? weir : weir / other;
  const unit = other === undefined ? '' : '×';
  const comparison = other === undefined ? '' : `, ${beside} ${figure(other)}, ratio ${figure(result)}`;
  const target = atLeast === undefined ? `at most ${figure(atMost ?? 0)}` : `at least ${figure(atLeast)}`;
  const isMet = result >= (atLeast ?? -Infinity) && result <= (atMost ?? Infinity);
  const verdict = (atLeast ?? atMost) === undefined ? '' : ` (${target}${unit}: ${isMet ? 'met' : 'MISSED'})`;
  return `  ${what}: Weir ${figure(weir)}${comparison}${verdict}`;
}

const machine = `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${values.full ? 'Full' : 'Quick'} size on ${machine}, Node ${process.version}`);
for (const name of positionals.length > 0 ? positionals : known) {
  console.log(name);
  try {
    const { default: compare } = await import(`./comparisons/${name}.mjs`);
    for (const row of await compare({ full: values.full ?? false })) console.log(describe(row));
  } catch (error) {
    console.log(`  failed: ${error.message}`);
    process.exitCode = 1;
  }
  cleanUp();
}
process.exit();
