import { Element, type Document } from 'domhandler';
import { Parser, Token, Tokenizer } from 'parse5';
import { adapter, type Htmlparser2TreeAdapterMap } from 'parse5-htmlparser2-tree-adapter';
import { PageError } from './reply.js';

const MAX_ELEMENTS = 500_000;
/** The parser compares each of a tag's attributes with all before it. */
const MAX_ATTRIBUTES = 1000;
/** Each tag costs the parser a walk over the open elements. This allows 10,000 that are never closed. */
const MAX_NESTING_STEPS = 100_000_000;
/** An end tag that closes nothing takes this many times as long over each of them. */
const STRAY_END_TAG_COST = 10;

/** For each of the tokenizer's states, the characters that it only collects. */
const RUNS = {
  text: /[^<&\0]*/y,
  space: /[ \t\n\f]*/y,
  rawText: /[^<\0]*/y,
  comment: /[^<\-\0]*/y,
  name: /[a-z\d-]*/y,
  doubleQuoted: /[^"&\0]*/y,
  singleQuoted: /[^'&\0]*/y,
};

/** As most attributes are written. */
const PLAIN_ATTRIBUTE = / ([a-z][a-z\d-]*)="([^"&\0]*)"/y;
const SPACE = 0x20;

/** Builds the tree that a browser without scripts would, so that selectors copied from one match. */
export function parseHtml(text: string): Document {
  const parser = new BoundedParser({ treeAdapter, scriptingEnabled: false });
  parser.tokenizer = new RunTokenizer(parser.options, parser);
  // The standard's first step, which a run would skip.
  parser.tokenizer.write(text.replace(/\r\n?/g, '\n'), true);
  return parser.document;
}

/**
 * parse5 takes a character at a time, and makes a token of each word and of each space, which is most of its cost.
 * This lets it take the first character of a run, and then adds the rest at once. The tree is the same.
 */
class RunTokenizer extends Tokenizer {
  protected override _stateData(code: number): void {
    const state = this.state;
    super._stateData(code);
    const token = this.currentCharacterToken;
    if (!token || this.state !== state || code <= 0) return;
    // Leading space stays a token of its own, since there are places where it is dropped.
    token.chars += this.take(token.type === Token.TokenType.CHARACTER ? RUNS.text : RUNS.space);
  }

  protected override _stateScriptData(code: number): void {
    const state = this.state;
    super._stateScriptData(code);
    if (this.currentCharacterToken && this.state === state) this.currentCharacterToken.chars += this.take(RUNS.rawText);
  }

  protected override _stateRawtext(code: number): void {
    const state = this.state;
    super._stateRawtext(code);
    if (this.currentCharacterToken && this.state === state) this.currentCharacterToken.chars += this.take(RUNS.rawText);
  }

  protected override _stateComment(code: number): void {
    const [state, token] = [this.state, this.currentToken as Token.CommentToken];
    super._stateComment(code);
    if (this.state === state) token.data += this.take(RUNS.comment);
  }

  protected override _stateTagName(code: number): void {
    const [state, token] = [this.state, this.currentToken as Token.TagToken];
    super._stateTagName(code);
    if (this.state !== state) return;
    token.tagName += this.take(RUNS.name);
    this.takePlainAttributes();
  }

  protected override _stateAttributeName(code: number): void {
    const state = this.state;
    super._stateAttributeName(code);
    if (this.state === state) this.currentAttr.name += this.take(RUNS.name);
  }

  protected override _stateAttributeValueDoubleQuoted(code: number): void {
    const state = this.state;
    super._stateAttributeValueDoubleQuoted(code);
    if (this.state === state) this.currentAttr.value += this.take(RUNS.doubleQuoted);
  }

  protected override _stateAttributeValueSingleQuoted(code: number): void {
    const state = this.state;
    super._stateAttributeValueSingleQuoted(code);
    if (this.state === state) this.currentAttr.value += this.take(RUNS.singleQuoted);
  }

  protected override _leaveAttrName(): void {
    if ((this.currentToken as Token.TagToken).attrs.length === MAX_ATTRIBUTES) {
      throw new PageError(`it has a tag with more than ${MAX_ATTRIBUTES} attributes`);
    }
    super._leaveAttrName();
  }

  /** Whatever follows a closing quote is read as if a space came between, with or without one. */
  private takePlainAttributes(): void {
    const { preprocessor } = this;
    while (preprocessor.html.charCodeAt(preprocessor.pos + 1) === SPACE) {
      PLAIN_ATTRIBUTE.lastIndex = preprocessor.pos + 1;
      const found = PLAIN_ATTRIBUTE.exec(preprocessor.html);
      if (!found) return;
      preprocessor.pos = PLAIN_ATTRIBUTE.lastIndex - 1;
      this.currentAttr = { name: found[1] as string, value: found[2] as string };
      this._leaveAttrName();
      this._stateAfterAttributeValueQuoted(SPACE);
    }
  }

  /** Consumes the run that follows the current character. */
  private take(run: RegExp): string {
    const { preprocessor } = this;
    const start = (run.lastIndex = preprocessor.pos + 1);
    if (!run.test(preprocessor.html)) return '';
    preprocessor.pos = run.lastIndex - 1;
    return preprocessor.html.slice(start, run.lastIndex);
  }
}

/** Refuses the pages whose cost grows with the square of their length. */
class BoundedParser extends Parser<Htmlparser2TreeAdapterMap> {
  private steps = 0;
  private elements = 0;

  override onItemPush(...item: Parameters<Parser<Htmlparser2TreeAdapterMap>['onItemPush']>): void {
    if (++this.elements > MAX_ELEMENTS) throw new PageError(`it has more than ${MAX_ELEMENTS} elements`);
    this.spend(this.openElements.stackTop, 'its elements are nested too deeply');
    super.onItemPush(...item);
  }

  override onEndTag(token: Token.TagToken): void {
    const depth = this.openElements.stackTop;
    super.onEndTag(token);
    if (this.openElements.stackTop >= depth) {
      this.spend(depth * STRAY_END_TAG_COST, 'it has too many end tags that close nothing');
    }
  }

  private spend(steps: number, complaint: string): void {
    if ((this.steps += steps) > MAX_NESTING_STEPS) throw new PageError(complaint);
  }
}

/** Leaves out the two further objects in which each element would keep its attributes' namespaces. */
const treeAdapter: typeof adapter = {
  ...adapter,
  createElement(name, namespace, attributes) {
    const element = new Element(name, {}, []);
    element.namespace = namespace;
    for (const { name, value } of attributes) element.attribs[name] = value;
    return element;
  },
  adoptAttributes({ attribs }, attributes) {
    for (const { name, value } of attributes) attribs[name] ??= value;
  },
};
