import { sideBySide, start, startWeir } from '../support.mjs';

const milliseconds = async (child) => (await child.ended).seconds * 1000;

export default async function ({ full }) {
  const { weir, node } = await sideBySide(full ? 41 : 11, {
    weir: () => milliseconds(startWeir(['--help'])),
    node: () => milliseconds(start(process.execPath, ['-e', '0'])),
  });
  return [{ what: 'ms for --help', weir, beside: 'node -e 0', other: node, atMost: 3 }];
}
