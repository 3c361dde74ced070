export const GRAPH_FORMATS = ['gexf', 'graphml'] as const;
export type GraphFormat = (typeof GRAPH_FORMATS)[number];

/** Something that nodes can have a value for. */
export interface Attribute {
  id: string;
  title: string;
  isNumber: boolean;
}

export type Values = [attribute: string, value: string][];

/** Gives the pieces of a file of a directed graph, whose edges have a position. All nodes come first. */
export interface GraphWriter {
  start(attributes: Attribute[]): string;
  node(id: string, label: string, values: Values): string;
  startEdges: string;
  edge(number: number, source: string, target: string, position: number): string;
  end: string;
}

const DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n';

const gexfAttribute = ({ id, title, isNumber }: Attribute): string =>
  `<attribute id="${id}" title="${escape(title)}" type="${isNumber ? 'integer' : 'string'}"/>\n`;
const gexfValues = (values: Values): string =>
  `<attvalues>${values.map(([id, value]) => `<attvalue for="${id}" value="${escape(value)}"/>`).join('')}</attvalues>`;

const gexf: GraphWriter = {
  start: (attributes) =>
    `${DECLARATION}<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n` +
    '<graph mode="static" defaultedgetype="directed">\n' +
    `<attributes class="node">\n${attributes.map(gexfAttribute).join('')}</attributes>\n` +
    `<attributes class="edge">\n${gexfAttribute({ id: 'position', title: 'position', isNumber: true })}</attributes>\n` +
    '<nodes>\n',
  node: (id, label, values) => `<node id="${escape(id)}" label="${escape(label)}">${gexfValues(values)}</node>\n`,
  startEdges: '</nodes>\n<edges>\n',
  edge: (number, source, target, position) =>
    `<edge id="${number}" ${ends(source, target)}>${gexfValues([['position', String(position)]])}</edge>\n`,
  end: '</edges>\n</graph>\n</gexf>\n',
};

const graphmlKey = ({ id, title, isNumber }: Attribute): string =>
  `<key id="${id}" for="node" attr.name="${escape(title)}" attr.type="${isNumber ? 'int' : 'string'}"/>\n`;
const graphmlValues = (values: Values): string =>
  values.map(([id, value]) => `<data key="${id}">${escape(value)}</data>`).join('');

const graphml: GraphWriter = {
  start: (attributes) =>
    `${DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n` +
    [{ id: 'label', title: 'label', isNumber: false }, ...attributes].map(graphmlKey).join('') +
    '<key id="position" for="edge" attr.name="position" attr.type="int"/>\n<graph edgedefault="directed">\n',
  node: (id, label, values) => `<node id="${escape(id)}">${graphmlValues([['label', label], ...values])}</node>\n`,
  startEdges: '',
  edge: (_, source, target, position) =>
    `<edge ${ends(source, target)}>${graphmlValues([['position', String(position)]])}</edge>\n`,
  end: '</graph>\n</graphml>\n',
};

export const GRAPH_WRITERS: Record<GraphFormat, GraphWriter> = { gexf, graphml };

const ends = (source: string, target: string): string => `source="${escape(source)}" target="${escape(target)}"`;

/** XML can't hold most control characters at all. Their pictures keep two names apart, and a terminal safe. */
function escape(text: string): string {
  return text.replace(/[&<>"\p{Cc}\ufffe\uffff]/gu, (character) => {
    const code = character.charCodeAt(0);
    if (code < 0x20 && !'\t\n\r'.includes(character)) return String.fromCharCode(0x2400 + code);
    return code >= 0xfffe ? '\ufffd' : `&#${code};`;
  });
}
