import { z } from 'zod';

/** The option of everything that writes events down. */
export const keepAddresses = z
  .boolean()
  .default(false)
  .describe("Write peers' addresses too, not only a keyed hash of them");
