import { LRUCache } from 'lru-cache';
import { stringifyJson } from '../base/json.js';
import type { Task } from '../base/task.js';
import type { Component } from './component.js';
import type { Change, Decode, Encode, Passed } from './pure.js';

/** Enough for another thread to make the component again. */
export interface PortableStep {
  module: string;
  name: string;
  /** As the pipeline gave them. */
  options: unknown;
}

interface Input {
  steps: PortableStep[];
  piece: unknown;
}

export const passing: Task<Input, Passed | undefined> = { module: import.meta.url, work: passPiece };

/** By their steps. No pipeline has more streams than this. */
const prepared = new LRUCache<string, Promise<unknown[]>>({ max: 1000 });

/** Gives nothing if any event fails. */
export async function passPiece({ steps, piece }: Input): Promise<Passed | undefined> {
  const key = stringifyJson(steps);
  if (!prepared.has(key)) prepared.set(key, Promise.all(steps.map(workOf)));
  try {
    const [decode, ...changes] = (await prepared.get(key)) as [Decode<unknown>, ...Change[]];
    const encode = changes.pop() as unknown as Encode;
    let events = decode(piece);
    const counts = [events.length];
    for (const change of changes) {
      events = events.map(change).filter((event) => event !== undefined);
      counts.push(events.length);
    }
    const content = encode(events);
    return { counts, pack: { count: events.length, content }, bytes: content.length };
  } catch {
    return undefined;
  }
}

async function workOf({ module, name, options }: PortableStep): Promise<unknown> {
  const exported = Object.values((await import(module)) as Record<string, Partial<Component> | undefined>);
  const definition = exported.find((value) => value?.definition?.name === name)?.definition;
  return definition?.pure?.work(definition.schema.parse(options));
}
