// usage: node script.mjs JOB INPUT OUTPUT
// What a person would write in place of a pipeline. It checks no field, and holds on to nothing for a restart.
import { appendFileSync, createReadStream } from 'node:fs';
import { JOBS } from './jobs.mjs';

const [job, input, output] = process.argv.slice(2);
let [text, rest] = ['', ''];
const emit = (event) => (text += `${JSON.stringify(event)}\n`);
const { next, end } = JOBS[job].byHand(emit, ({ time }) => Math.floor(Date.parse(time) / 60_000));
for await (const chunk of createReadStream(input, 'utf8')) {
  const lines = (rest + chunk).split('\n');
  rest = lines.pop();
  for (const line of lines) next(JSON.parse(line));
  if (text) appendFileSync(output, text);
  text = '';
}
end?.();
appendFileSync(output, text);
