import { describeFormat } from '../support/formats/opens.js';
import { corrected, VIEWS } from './views.mjs';

// make.mjs shows how the archive was made.
describeFormat({ format: 1, archive: new URL('saved.tar.gz', import.meta.url), views: VIEWS, corrected });
