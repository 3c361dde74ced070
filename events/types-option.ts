import { z } from 'zod';
import { EVENT_SCHEMAS } from './index.js';

/** The types that have a JSON form to be read back from. */
export const READABLE_TYPES = Object.keys(EVENT_SCHEMAS) as (keyof typeof EVENT_SCHEMAS)[];

/** For a source whose input may hold anything, so that a pipeline's check knows what flows. */
export const typesOption = z
  .array(z.enum(READABLE_TYPES))
  .min(1)
  .default(READABLE_TYPES)
  .describe('The types of event to give. Others are dropped and counted');
