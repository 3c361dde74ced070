import type { WeirEvent } from './event.js';

/**
 * Events in the form in which a sink writes them. Bytes can come from another thread, and while they wait for their
 * batch they cost the garbage collector nothing.
 */
export interface Pack<Content = unknown> {
  count: number;
  content: Content;
}

export const eventsIn = (packs: readonly Pack[]): number => packs.reduce((sum, { count }) => sum + count, 0);

/** Packs the events that it can, and leaves the others. If it throws, all are left, and the write finds the bad one. */
export type Packer<Content = unknown> = <Event extends WeirEvent>(
  events: readonly Event[],
) => { content: Content; left?: readonly Event[] };
