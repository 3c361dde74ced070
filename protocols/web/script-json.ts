import type { Page } from './browser.js';
import { htmlFormat } from './html-format.js';
import { NotJsonError } from './json-format.js';

/** JSON stands alone, or a script assigns it to a variable. */
const START = /(?:^|=)\s*(?=[[{])/;
const STRING_OR_BRACKET = /"[^"\\]*(?:\\.[^"\\]*)*"?|[[\]{}]/g;

/** Gives the JSON in the first element of an HTML page that `selector` matches and that has any. No script is run. */
export function scriptText(selector: string, encoding: string | undefined): (page: Page) => string {
  const html = htmlFormat(encoding);
  const select = html.compileAll(selector);
  return (page) => {
    const elements = select(html.parse(page));
    for (const element of elements) {
      const json = firstValueIn(element.text());
      if (json) return json;
    }
    throw new NotJsonError(`the page has no ${elements.length > 0 ? 'JSON in its ' : ''}"${selector}"`);
  };
}

/** Further statements may follow it. */
function firstValueIn(script: string): string | undefined {
  const start = START.exec(script);
  if (!start) return undefined;
  const rest = script.slice(start.index + start[0].length);
  let depth = 0;
  for (const { 0: token, index } of rest.matchAll(STRING_OR_BRACKET)) {
    if (token === '{' || token === '[') depth++;
    else if (!token.startsWith('"') && --depth === 0) return rest.slice(0, index + 1);
  }
  return undefined;
}
