// Writes the files that derive from the components' definitions. `npm run generate` builds first.
import { writeFileSync } from 'node:fs';
import { generatedFiles } from './generated-files.mjs';

for (const [path, text] of Object.entries(await generatedFiles())) writeFileSync(path, text);
