// Writes the files that derive from the definitions of components and commands. `npm run generate` builds first.
import { writeFileSync } from 'node:fs';
import { generatedFiles } from './generated-files.mjs';

for (const [path, text] of Object.entries(await generatedFiles())) writeFileSync(path, text);
