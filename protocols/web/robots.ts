import { createRequire } from 'node:module';

/** The name that robots.txt knows Weir by. */
export const ROBOT_NAME = 'Weir';
/** How much of the file RFC 9309 requires to be read. */
const ROBOTS_BYTES = 512 * 1024;

interface ParsedRobots {
  isDisallowed(url: string, robot: string): boolean | undefined;
  getCrawlDelay(robot: string): number | undefined;
}
// The package's own types describe an ES default export that it doesn't have.
const parseRobots = createRequire(import.meta.url)('robots-parser') as (url: string, text: string) => ParsedRobots;

/** What a host's robots.txt asks of Weir. */
export class Robots {
  private readonly parsed: ParsedRobots;
  /** In milliseconds. */
  readonly crawlDelay: number;

  constructor(origin: string, file: Buffer = Buffer.alloc(0)) {
    const text = file
      .toString('utf8', 0, ROBOTS_BYTES)
      .replace(
        /^([^\S\r\n]*(?:dis)?allow[ \t]*:)([^#\r\n]*)/gim,
        (_, field: string, path: string) => field + oneSpelling(path.trim()),
      );
    this.parsed = parseRobots(`${origin}/robots.txt`, text);
    this.crawlDelay = (this.parsed.getCrawlDelay(ROBOT_NAME) ?? 0) * 1000;
  }

  allows({ origin, pathname, search }: URL): boolean {
    return !this.parsed.isDisallowed(origin + oneSpelling(pathname + search), ROBOT_NAME);
  }
}

/** Rules and paths are compared as text, so both must agree on what is percent-encoded: `/~joe` is `/%7Ejoe`. */
function oneSpelling(path: string): string {
  return path.replace(/%[0-7][\da-f]|[^\w.~/?*$%&=+\x80-\uffff-]/gi, (written) => {
    const code = written.length === 1 ? written.charCodeAt(0) : parseInt(written.slice(1), 16);
    const character = String.fromCharCode(code);
    return /[\w.~-]/.test(character) ? character : `%${code.toString(16).padStart(2, '0')}`;
  });
}
