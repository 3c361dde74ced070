import type { JSONValue } from 'json-p3';
import { parseJson } from '../../base/json.js';
import type { Page } from './browser.js';
import { documentText } from './charset.js';
import type { PageFormat, Scope } from './page-format.js';
import { PageError } from './reply.js';
import { compileJsonPath } from './selectors.js';
import { resolveUrl } from './site.js';
import { mostPartsIn } from './time-limit.js';

/** The reply came whole, but is another kind of page, as a login form is. */
export class NotJsonError extends PageError {}

class JsonScope implements Scope {
  readonly charset = 'utf-8';

  constructor(
    readonly value: JSONValue,
    readonly url: URL,
  ) {}

  text(): string | undefined {
    const { value } = this;
    return typeof value === 'string' ? value : value === null ? undefined : JSON.stringify(value);
  }

  link(): URL | undefined {
    return typeof this.value === 'string' && this.value ? this.resolve(this.value) : undefined;
  }

  resolve(reference: string): URL | undefined {
    return resolveUrl(reference, this.url);
  }
}

/** JSON with JSONPath (RFC 9535). `textWithin` finds it in a reply of another kind. */
export function jsonFormat(encoding = 'utf-8', textWithin?: (page: Page) => string): PageFormat<JsonScope> {
  return {
    name: 'JSON',
    parse(page) {
      // A reply without content, such as a 204, lists nothing.
      const text = textWithin ? textWithin(page) : documentText(page, encoding) || 'null';
      try {
        // APIs write an id now as a number and now as text, and as text it is the same either way.
        return new JsonScope(parseJson(text, String) as JSONValue, page.url);
      } catch (error) {
        if (error instanceof RangeError) throw error;
        const type = page.contentType.split(';')[0] || 'not given';
        throw new NotJsonError(
          textWithin ? "the script's data is not JSON" : `the reply is not JSON (its type is ${type})`,
        );
      }
    },
    countParts: (_, { content }) => mostPartsIn(content),
    compileAll(selector) {
      const path = compileJsonPath(selector);
      // APIs say "no" with these, as in {"private": false} and {"next": null}.
      return ({ value, url }) =>
        path
          .query(value)
          .values()
          .filter((found) => found !== null && found !== false)
          .map((found) => new JsonScope(found, url));
    },
    compileText(selector) {
      const path = compileJsonPath(selector);
      return ({ value, url }) => new JsonScope(path.match(value)?.value ?? null, url).text();
    },
    compileValue(selector) {
      const path = compileJsonPath(selector);
      return ({ value }) => (path.singularQuery() ? path.match(value)?.value : path.query(value).values());
    },
    refreshOf: () => undefined,
  };
}
