import { afterAll } from 'vitest';
import '../../events/index.js';
import { cleanUp } from './scratch.js';

afterAll(cleanUp);
