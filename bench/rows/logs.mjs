// A web server's log as JSON Lines of about 180 bytes, and the job that is run on it.
import { seeded } from '../support.mjs';

const START = Date.UTC(2026, 2, 1);
const STATUSES = [200, 200, 200, 200, 301, 304, 401, 404, 404, 500];
const AGENTS = ['Mozilla/5.0 (X11; Linux x86_64)', 'curl/8.5.0', 'Mozilla/5.0 (iPhone; CPU iPhone OS 17_4)'];

export function* logLines(count) {
  const random = seeded(1);
  const pick = (list) => list[Math.floor(random() * list.length)];
  for (let id = 0; id < count; id++) {
    const path = `/${pick(['api/items', 'static/img', 'users'])}/${Math.floor(random() * 1e6)}`;
    const req = { path, method: pick(['GET', 'GET', 'POST']), user: `user${Math.floor(random() * 5000)}` };
    const [time, bytes] = [new Date(START + id * 7).toISOString(), Math.floor(random() * 200_000)];
    yield `${JSON.stringify({ time, id, status: pick(STATUSES), bytes, agent: pick(AGENTS), req })}\n`;
  }
}

/** Keeps six lines in ten, and adds two fields. */
export const logPipeline = (input, output) => ({
  streams: {
    logs: {
      source: { jsonl: { paths: [input], types: ['row'] } },
      operators: [
        { filter: { where: 'status < 400' } },
        { map: { set: { kb: 'bytes / 1000', request: 'req.method + " " + req.path' } } },
      ],
      sinks: [{ jsonl: { path: output } }],
    },
  },
});
