import type { Stage } from '../../engine/stage.js';
import { requestHeaders } from '../../protocols/web/headers.js';
import type { Transport } from '../../protocols/web/reply.js';
import type { Site } from '../../protocols/web/site.js';
import { connect, openArchive, warcRecorder } from '../../services/web-transport.js';
import { keysOf, type FriendsOptions } from './options.js';

/** The site itself, or the recording of it that `warc` names. */
export async function openTransport(
  options: FriendsOptions,
  site: Site,
  stage: Stage,
  signal: AbortSignal,
): Promise<Transport> {
  const { warc, max_page_size: maxPageBytes, case_sensitive: caseSensitive, format, script } = options;
  const keys = keysOf(options);
  if (warc.length > 0) return openArchive(warc, site, { maxPageBytes, caseSensitive, keys }, stage, signal);
  const accept = format === 'json' && !script ? 'application/json' : undefined;
  const recorder = await stage.run.use(warcRecorder);
  return connect(
    { ...options, maxPageBytes, accept, keys, recorder, signal },
    stage,
    requestHeaders(options),
    (url) => url.href,
  );
}
