import { acceptCompletion, autocompletion, closeBrackets, type CompletionSource } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { sql, SQLDialect } from '@codemirror/lang-sql';
import { bracketMatching, HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { find } from '../dom.js';
import type { Failure, PageState } from './protocol.js';

const CLICKHOUSE = SQLDialect.define({
  keywords: `all and anti any array as asc between by case cast cross desc describe distinct else end except exists
    fill from full group having ilike in inner interval is join left like limit not null offset on or order over
    partition right select semi step then union using when where with`.replace(/\s+/g, ' '),
  backslashEscapes: true,
  identifierQuotes: '"`',
});
const COLOURS = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--accent)', fontWeight: '600' },
  { tag: [tags.string, tags.number, tags.null], color: 'var(--doubt)' },
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
]);

export class Editor {
  private readonly view: EditorView;

  constructor(parent: HTMLElement, { sql: doc, views }: PageState, run: () => void) {
    const schema = Object.fromEntries(
      views.map(({ name, columns }) => [
        name,
        columns.map(({ name, type, meaning }) => ({ label: name, type: 'property', detail: type, info: meaning })),
      ]),
    );
    // The library completes a column only behind its view's name and a dot.
    const bareColumns: CompletionSource = (context) => {
      const word = context.matchBefore(/[\w.']*/);
      if (!word || /[.']|^\d/.test(word.text) || (!word.text && !context.explicit)) return null;
      const words = new Set(context.state.doc.toString().split(/\W+/));
      const named = views.filter(({ name }) => words.has(name));
      const columns = (named.length > 0 ? named : views).flatMap(({ name }) => schema[name] ?? []);
      const options = [...new Map(columns.map((column) => [column.label, column])).values()];
      return { from: word.from, options, validFor: /^\w*$/ };
    };
    this.view = new EditorView({
      parent,
      doc,
      extensions: [
        EditorView.cspNonce.of(find('script[type=importmap]').nonce ?? ''),
        EditorView.contentAttributes.of({ 'aria-label': 'Query' }),
        EditorView.lineWrapping,
        placeholder('SELECT name, announces FROM torrents ORDER BY announces DESC LIMIT 10'),
        keymap.of([
          { key: 'Mod-Enter', run: () => (run(), true) },
          { key: 'Tab', run: acceptCompletion },
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        sql({ dialect: CLICKHOUSE, schema, upperCaseKeywords: true }),
        CLICKHOUSE.language.data.of({ autocomplete: bareColumns }),
        [lineNumbers(), history(), autocompletion(), closeBrackets(), bracketMatching(), syntaxHighlighting(COLOURS)],
      ],
    });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  focus(): void {
    this.view.focus();
  }

  insert(text: string): void {
    this.view.dispatch(this.view.state.replaceSelection(text));
    this.view.focus();
  }

  /** Underlines a failure's place and puts the cursor there, or clears the last one. Gives the place in words. */
  mark(failure?: Failure): string {
    const { state } = this.view;
    const marks = failure?.place ? [{ ...failure.place, severity: 'error' as const, message: failure.error }] : [];
    this.view.dispatch(setDiagnostics(state, marks));
    if (!failure?.place) return '';
    const { from } = failure.place;
    const line = state.doc.lineAt(from);
    this.view.dispatch({ selection: { anchor: from }, scrollIntoView: true });
    return `Line ${line.number}, column ${from - line.from + 1}: `;
  }
}
