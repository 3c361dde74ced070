import { defineConfig } from 'vitest/config';
import whole from './vitest.config.js';

/** The tests that run on the source in one process: no build, no command, no store and no server. */
export default defineConfig({
  test: {
    ...whole.test,
    globalSetup: [],
    include: [
      'test/{base,events}/**/*.test.ts',
      'test/docs/links.test.ts',
      'test/engine/{acknowledgement,dead-letter-file,events,every-operator,expression,flow,imports}.test.ts',
      'test/operators/{aggregate-restarts,block,dedupe,filter,map,rate-limit,sample*,select,tokenize}.test.ts',
      'test/protocols/{bencode,endpoint,magnet,torrent}.test.ts',
      'test/protocols/{dumps,kafka,web}/*.test.ts',
      'test/protocols/capture/{address-text,copies,damage,streams,utp}.test.ts',
      'test/protocols/dht/{crawling,health,identity,liars,packets,peer-store,routing-table}.test.ts',
      'test/protocols/peer/{transport-odds,utp-connection,wire}.test.ts',
      'test/services/{abuse-words,bottleneck,dht-limits,figures,dht-events/*}.test.ts',
      'test/{store/classify,web/text}.test.ts',
    ],
  },
});
