import { Parser, type ParsedResult } from '@viren070/parse-torrent-title';
import { CODECS, RESOLUTIONS, usualName } from './formats.js';
import {
  compactNumbering,
  fansubEpisodes,
  inOrder,
  LONGEST_RANGE,
  markedNumbering,
  wordedNumbering,
  type Found,
  type Numbering,
} from './numbering.js';
import { titleOf, withoutAccents, yearOf } from './title.js';

export interface VideoName extends Numbering {
  title: string;
  year: number | null;
  resolution: string;
  codec: string;
  /** The day of a daily show, as 2026-01-31. */
  aired: string | null;
  /** Whether it has a mark that only videos carry, such as BluRay, x264 or S01E02. */
  isSurelyVideo: boolean;
  /** Whether it is written as anime groups write theirs. */
  isFansub: boolean;
}

const parser = new Parser().addDefaultHandlers();
const formatParser = new Parser().addDefaultHandlers('quality', 'codec');

/** A leading group in brackets, unless it is a site's address or a year. */
const GROUP = /^[[【](?!\s*(?:www\.|(?:19|20)\d\d[\]】]|[^\]】]*\.[a-z]{2,4}\s*[\]】]))[^\]】]+[\]】]/i;
const CHECKSUM = /[[(](?=\d*[a-f])[\da-f]{8}[\])]/i;
const ANIME_WORD = /(?<![a-z])(?:ova|ona|oad|anime|fansubs?)(?![a-z])|字幕[组組社]|аниме/i;
/** Words that the library takes for a video's source, and that music, books and programs carry too. */
const WEAK_SOURCES = new Set(['WEB', 'CAM', 'SCR', 'TeleSync', 'TeleCine', 'R5', 'PPV']);
const LINES = /\d{3}[pi](?![a-z])/i;
const DISC = /(?<![a-z\d])(?:dvd-?[59r]|bd(?:25|50|66|100|mv)|video_ts)(?![a-z\d])/i;
/** "Open Season 2 (2008)" is a sequel or a season. Only the files can tell: a season is more than one video. */
const SEQUEL = /^\p{L}+[ ._]season[ ._][2-9](?=[ ._([]+(?:19|20)\d\d(?![\d-]))(?!.*(?:complete|episode|[ ._]s\d\d))/iu;
/** Sizes and codecs that the library takes for an episode when they stand alone. */
const NO_EPISODES = new Set([264, 265, 480, 576, 720, 1080, 1280, 1920, 2160]);

/** False if `readVideoName` would find it neither surely a video nor a fansub. It takes a fraction of the time. */
export function mayBeVideo(name: string): boolean {
  if ([LINES, DISC, CHECKSUM, ANIME_WORD, GROUP].some((mark) => mark.test(name))) return true;
  const { quality, codec } = formatParser.parse(withoutAccents(name));
  return Boolean(quality ?? codec ?? markedNumbering(name) ?? compactNumbering(name));
}

/** Reads a name as that of a film or an episode. Any name gives something, so the caller must judge what it is. */
export function readVideoName(name: string, hasSeveralVideos = false): VideoName {
  const parsed = parser.parse(withoutAccents(name));
  const marked = markedNumbering(name) ?? compactNumbering(name);
  const sequel = marked || hasSeveralVideos ? undefined : SEQUEL.exec(name)?.[0];
  const hasGroup = GROUP.test(name);
  const { seasons, episodes, start } =
    marked ?? (sequel ? { seasons: [], episodes: [], start: name.length } : looseNumbering(name, parsed, hasGroup));
  const resolution = usualName(RESOLUTIONS, parsed.resolution ?? /\b(?:uhd|fhd)\b/i.exec(name)?.[0]) ?? '';
  const codec = usualName(CODECS, parsed.codec) ?? '';
  const hasSource = parsed.quality !== undefined && !WEAK_SOURCES.has(parsed.quality);
  const isBracketed = /[[(【][^\])】]*(?:\d{3,4}p|\dx\d{3}|[xh]\.?26[45]|hevc|bd)/i.test(name.slice(1));
  return {
    title: titleOf(name, sequel ?? parsed.title, start),
    year: yearOf((isEpisodeTitle(name, parsed.year, episodes, start) ? undefined : parsed.year) ?? parsed.date),
    resolution,
    codec,
    seasons: inOrder(seasons),
    episodes: inOrder(episodes),
    aired: parsed.date ?? null,
    isSurelyVideo: Boolean(marked ?? (codec || hasSource || LINES.test(name) || DISC.test(name))),
    isFansub:
      CHECKSUM.test(name) || ANIME_WORD.test(name) || (hasGroup && (isBracketed || (!marked && episodes.length > 0))),
  };
}

/** What follows the number of an episode, or of a double one, is its title. A show's year is before it, or in brackets. */
function isEpisodeTitle(name: string, year: string | undefined, episodes: number[], start: number): boolean {
  if (!year || episodes.length === 0 || episodes.length > 2) return false;
  const before = name.slice(0, Math.max(0, name.indexOf(year.slice(0, 4))));
  const isAfterNumber = before.length > start || new RegExp(` - 0*${episodes[0]} - `).test(before);
  return isAfterNumber && !/[[(][^\])]*$/.test(before);
}

function looseNumbering(name: string, parsed: ParsedResult, hasGroup: boolean): Found {
  const worded = wordedNumbering(name);
  const { start } = worded;
  const seasons = worded.seasons.length > 0 ? worded.seasons : (parsed.seasons ?? discSeason(name));
  if (worded.episodes.length > 0) return { seasons, episodes: worded.episodes, start };
  const numbered = hasGroup || CHECKSUM.test(name) ? fansubEpisodes(name) : [];
  if (numbered.length > 0) return { seasons, episodes: numbered, start };
  // The library reads a worded season's number once more as an episode.
  const isReadTwice =
    worded.seasons.some((season) => season % 100 === parsed.episodes?.[0]) && !/ - \d|e\d/i.test(name);
  if (parsed.date || isReadTwice) return { seasons, episodes: [], start };
  // The 7.1 of an audio track.
  if (worded.seasons.length === 0 && /[a-z]\d\.[01](?!\d)/i.test(name) && (parsed.episodes?.[0] ?? 2) <= 1)
    return { seasons: [], episodes: [], start };

  // The library writes out any range, such as the 1-5005 of a catalogue number.
  const episodes = parsed.episodes && parsed.episodes.length <= LONGEST_RANGE ? parsed.episodes : [];
  const [only = 0] = episodes.length === 1 ? episodes : [];
  if (NO_EPISODES.has(only) && !new RegExp(`(?: - |\\be)${only}`, 'i').test(name))
    return { seasons, episodes: [], start };
  // 102 is S01E02 without a source after it too, unless it is an anime's number.
  const isCompact = seasons.length === 0 && !hasGroup && only > 100 && only < 1000 && name.includes(`.${only}.`);
  return isCompact
    ? { seasons: [Math.floor(only / 100)], episodes: [only % 100], start }
    : { seasons, episodes, start };
}

/** S07D1 is the first disc of season 7. */
function discSeason(name: string): number[] {
  const season = /(?<![a-z\d])s(\d\d)d\d/i.exec(name)?.[1];
  return season ? [Number(season)] : [];
}
