import { causeOf } from '../../base/errors.js';
import { isObject } from '../../base/json.js';
import { inSlices } from '../../base/slices.js';
import { defineSource } from '../../engine/component.js';
import type { Step } from '../../engine/plan.js';
import { eventTypes, type WeirEvent } from '../../events/index.js';
import { eventOfLetter } from '../../events/read-back.js';
import { EventReader, type ReadingOptions } from '../../sources/jsonl/records.js';
import { searchTextOf } from '../../store/search/tokenize.js';
import { lettersIn, type Letter } from './files.js';

/** Where one stage's letters go back in. */
export interface Entry {
  stage: string;
  /** If that stage is a source of JSON, how it reads. */
  reading?: ReadingOptions | undefined;
  /** As the pipeline's `tokenize` has it. */
  substrings: number;
}

/** What becomes of the letters. */
export interface Outcomes {
  /** Its event is stored, dropped on purpose, or in a new letter. */
  handled(line: number): void;
  kept(letter: Letter, why: string): void;
}

export const NO_EVENT = 'it holds no event; mend the input, and run the pipeline on it again';

/** A source that gives the events in the letters of one stage. */
export function feeder(path: string, entry: Entry, outcomes: Outcomes): Step {
  const { definition } = defineSource({
    name: 'dead-letters',
    summary: 'Gives the events that failed in one stage.',
    gives: eventTypes,
    options: {},
    example: {},
    async run(_, outlet, stage) {
      const now = (): number => stage.run.clock.now() * 1000;
      const reader = entry.reading && new EventReader(entry.reading, now);
      const eventOf = async ({ json }: Letter): Promise<WeirEvent> => {
        if ('cut_from' in json) throw new Error('it was too large to be kept whole');
        if (reader && typeof json.input === 'string' && json.input.startsWith('{')) return reader.eventOf(json);
        if (!isObject(json.event)) throw new Error(NO_EVENT);
        const event = eventOfLetter(json, eventTypes(), now);
        // Made again, since the letter may be from a release whose tokens differ.
        const wasTokenized = event.type === 'torrent' && 'search' in json.event;
        return wasTokenized ? { ...event, search: await inSlices(searchTextOf(event, entry.substrings)) } : event;
      };
      for await (const letter of lettersIn(path)) {
        if (outlet.signal.aborted) break;
        if (letter.stage !== entry.stage) continue;
        const event = await eventOf(letter).catch((error: unknown) => outcomes.kept(letter, causeOf(error)));
        if (!event) continue;
        const { number, stage: id } = letter;
        if (entry.reading && !entry.reading.types.includes(event.type))
          outcomes.kept(letter, `${id} does not read a ${event.type}`);
        else await outlet.deliver([event], () => outcomes.handled(number));
      }
      await outlet.settled();
    },
  });
  return { definition, options: {}, id: `letters of ${entry.stage}` };
}
