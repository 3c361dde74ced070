import { createRequire } from 'node:module';
import type * as CssSelect from 'css-select';
import type * as DomUtils from 'domutils';
import type * as EncodingSniffer from 'encoding-sniffer/sniffer';
import type Iconv from 'iconv-lite';
import type * as JsonPath from 'json-p3';

// Every command loads the friends source's options, but few check any. That check is synchronous, so the libraries
// that it needs can't wait for an `import()`.
const require = createRequire(import.meta.url);

function onFirstUse<Library>(name: string): () => Library {
  let library: Library | undefined;
  return () => (library ??= require(name) as Library);
}

export const cssSelect = onFirstUse<typeof CssSelect>('css-select');
export const domUtils = onFirstUse<typeof DomUtils>('domutils');
export const encodingSniffer = onFirstUse<typeof EncodingSniffer>('encoding-sniffer/sniffer');
export const iconv = onFirstUse<typeof Iconv>('iconv-lite');
export const jsonPath = onFirstUse<typeof JsonPath>('json-p3');
