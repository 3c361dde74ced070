import { z } from 'zod';
import { matchName, unknownName } from '../base/names.js';
import { eventTypes, readableTypes, type EventType } from './index.js';

/** Looked up when it is read, so that a plug-in's types count. */
const typeName = z.string().transform((word, context): EventType => {
  const type = matchName(word, eventTypes());
  if (!type) context.addIssue(unknownName('type', word, eventTypes()));
  return type ?? z.NEVER;
});

/** For a source whose input may hold anything, so that a pipeline's check knows what flows. */
export const typesOption = z
  .array(typeName)
  .min(1)
  .default(readableTypes)
  .describe('The types of event to give. Others are dropped and counted. With row, any other JSON object is a row');
