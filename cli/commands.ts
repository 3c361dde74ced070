import type { Command } from './command.js';
import { importCommand } from './commands/import.js';
import { runCommand } from './commands/run.js';
import { searchCommand } from './commands/search.js';
import { sqlCommand } from './commands/sql.js';

export const commands: readonly Command[] = [importCommand, runCommand, searchCommand, sqlCommand];
