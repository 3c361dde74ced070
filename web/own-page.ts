import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import type { WebContext } from './context.js';
import { queryBody, refuseOtherSites } from './guest-queries.js';

/** A browser lets another site's page send JSON only if the server agrees, which this one never does. */
export async function sentByOwnPage<Body>(c: WebContext, schema: z.ZodType<Body>): Promise<Body> {
  refuseOtherSites(c);
  if (!/^application\/json\s*(;|$)/i.test(c.req.header('content-type') ?? ''))
    throw new HTTPException(415, { message: 'Expected JSON. Programs send their queries to the SQL port.' });
  const text = await queryBody(c);
  try {
    return schema.parse(JSON.parse(text));
  } catch (error) {
    throw new HTTPException(400, { message: error instanceof z.ZodError ? z.prettifyError(error) : 'Expected JSON.' });
  }
}
