import { afterAll } from 'vitest';
import { cleanUp } from './scratch.js';

afterAll(cleanUp);
