import { sideBySide, start, startWeir } from '../support.mjs';

// Reading extra certificates would triple Node's own start, and flatter the ratio.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
const milliseconds = async (child) => (await child.ended).seconds * 1000;

export default async function ({ full }) {
  const { help, commandHelp, node } = await sideBySide(full ? 41 : 11, {
    help: () => milliseconds(startWeir(['--help'], { env })),
    commandHelp: () => milliseconds(startWeir(['search', '--help'], { env })),
    node: () => milliseconds(start(process.execPath, ['-e', '0'], { env })),
  });
  return [
    { what: 'ms for --help', weir: help, beside: 'node -e 0', other: node },
    { what: 'ms for search --help', weir: commandHelp, beside: 'node -e 0', other: node },
  ];
}
