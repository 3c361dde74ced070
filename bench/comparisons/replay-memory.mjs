// The peak memory of `weir replay -` on a capture and on one ten times its size, each piped from the generator.
import { generateCapture } from '../replay/capture.mjs';
import { measureReplay } from '../replay/measure.mjs';

export default async function compare({ full }) {
  const packets = full ? 5_000_000 : 300_000;
  const small = await measureReplay(generateCapture(packets));
  const large = await measureReplay(generateCapture(packets * 10));
  const what = `peak MB for ${(packets * 10).toLocaleString('en')} packets`;
  return [
    { what, weir: large.megabytes, beside: 'a tenth of them', other: small.megabytes, atMost: 1.3 },
    { what, weir: large.megabytes, atMost: 700 },
  ];
}
