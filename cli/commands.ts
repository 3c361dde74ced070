import type { Command } from './command.js';
import { importCommand } from './commands/import.js';
import { purgeCommand } from './commands/purge.js';
import { runCommand } from './commands/run.js';
import { searchCommand } from './commands/search.js';
import { sqlCommand } from './commands/sql.js';

export const commands: readonly Command[] = [importCommand, purgeCommand, runCommand, searchCommand, sqlCommand];
