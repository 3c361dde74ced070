import type { Command } from './command.js';
import { backupCommand } from './commands/backup.js';
import { checkCommand } from './commands/check.js';
import { copyCommand } from './commands/copy.js';
import { deadLettersCommand } from './commands/dead-letters.js';
import { doctorCommand } from './commands/doctor.js';
import { exportCommand } from './commands/export.js';
import { graphCommand } from './commands/graph.js';
import { importCommand } from './commands/import.js';
import { initCommand } from './commands/init.js';
import { listCommand } from './commands/list.js';
import { mutualCommand } from './commands/mutual.js';
import { pathCommand } from './commands/path.js';
import { purgeCommand } from './commands/purge.js';
import { replayCommand } from './commands/replay.js';
import { reportCommand } from './commands/report.js';
import { restoreCommand } from './commands/restore.js';
import { rootsCommand } from './commands/roots.js';
import { runCommand } from './commands/run.js';
import { sampleCommand } from './commands/sample.js';
import { searchCommand } from './commands/search.js';
import { serveCommand } from './commands/serve.js';
import { sqlCommand } from './commands/sql.js';
import { tapCommand } from './commands/tap.js';
import { testCommand } from './commands/test.js';

export const commands: readonly Command[] = [
  backupCommand,
  checkCommand,
  copyCommand,
  deadLettersCommand,
  doctorCommand,
  exportCommand,
  graphCommand,
  importCommand,
  initCommand,
  listCommand,
  mutualCommand,
  pathCommand,
  purgeCommand,
  replayCommand,
  reportCommand,
  restoreCommand,
  rootsCommand,
  runCommand,
  sampleCommand,
  searchCommand,
  serveCommand,
  sqlCommand,
  tapCommand,
  testCommand,
];
