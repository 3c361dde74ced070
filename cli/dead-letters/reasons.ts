/** Past it, further reasons are counted together. */
const MAX_GROUPS = 10_000;
const OTHERS = 'other reasons';

export interface Group {
  stage: string;
  /** With … where its letters differ. */
  reason: string;
  letters: number;
  first: string;
  last: string;
  /** The whole reason of the first. */
  example: string;
}

/** What tells two failures of one cause apart: a file and line at the start, quoted values, hashes and numbers. */
const PARTICULARS =
  /(^(?:.*?:\d+|[^:]*, (?:row|offset) \d+|[^:]*[/\\][^:]*|[^:]*\.\w+)(?=: )|(?<!\w)(?:"[^"]*"|'[^']*')|\b[0-9a-f]{16,}\b|(?<!(?:answered|status|\d) ?)\d+(?:[.,]\d+)*)/;

/** Counts letters by stage and reason. */
export class Reasons {
  private readonly groups = new Map<string, Omit<Group, 'reason'> & { parts: string[] }>();

  add(stage: string, example: string, time = '', letters = 1): void {
    // Every second part is a particular.
    let parts = example.split(PARTICULARS);
    let key = JSON.stringify([stage, parts.filter((_, index) => index % 2 === 0)]);
    if (!this.groups.has(key) && this.groups.size >= MAX_GROUPS) [key, stage, parts] = [OTHERS, '', [OTHERS]];
    const group = this.groups.get(key) ?? { stage, letters: 0, first: time, last: time, example, parts };
    this.groups.set(key, group);
    group.letters += letters;
    group.parts = group.parts.map((part, index) => (part === parts[index] ? part : '…'));
    if (time < group.first) group.first = time;
    if (time > group.last) group.last = time;
  }

  /** The largest first. */
  list(): Group[] {
    return [...this.groups.values()]
      .map(({ stage, parts, ...rest }) => ({ stage, reason: parts.join(''), ...rest }))
      .sort((a, b) => b.letters - a.letters);
  }
}
