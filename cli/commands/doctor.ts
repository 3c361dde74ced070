import { defineCommand } from '../command.js';

export const doctorCommand = defineCommand({
  usage: 'doctor',
  summary: 'Check the data folder, its key, the tables, the search rows and the stored names',
  options: (cli) =>
    cli
      .option('repair', { type: 'boolean', default: false, describe: 'Derive again what can be derived' })
      .example('$0 doctor', 'Status 1 if anything is wrong')
      .example('$0 doctor --repair', ''),
  async run(args) {
    const { doctor } = await import('../doctor.js');
    return doctor(args, args.repair);
  },
});
