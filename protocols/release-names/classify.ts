import { contentOf, isAdult, type Content } from './content.js';
import { categoryOf, extensionOf, mainKindOf, type Category, type File } from './file-kinds.js';
import { markedNumbering, numberingOfFiles } from './numbering.js';
import { posedVideo } from './posing.js';
import { readPlainName } from './title.js';
import { mayBeVideo, readVideoName, type VideoName } from './video-name.js';

export { CONTENTS, isAdult, type Content } from './content.js';
export { CATEGORIES, type Category } from './file-kinds.js';

interface Torrent {
  name: string;
  files: readonly File[];
  /** What its source said that it is. */
  content?: Content | undefined;
}

export interface Classification extends Omit<VideoName, 'isSurelyVideo' | 'isFansub'> {
  /** The kind of file with the most bytes. */
  category: Category;
  content: Content;
  /** The first of `seasons`, and of `episodes`. */
  season: number | null;
  episode: number | null;
}

/** Releases put their marks within a file name's length. */
const SEARCHED_CHARACTERS = 512;
/** More files than this tell nothing new about what a torrent is. */
const MOST_FILES_READ = 2000;
const VIDEO_CONTENTS: readonly Content[] = ['movie', 'tv', 'anime'];
/** With nothing else known, "Title (2008)" is a film. "Artist - Album (2008)" is not. */
const TITLE_AND_YEAR = /^(?!.* - ).+ \((?:19|20)\d\d\)$/;

/** What a torrent is, from its name and its files. */
export function classify(torrent: Torrent): Classification {
  const name = torrent.name
    .slice(0, SEARCHED_CHARACTERS)
    .normalize('NFKC')
    .slice(0, SEARCHED_CHARACTERS)
    .toWellFormed();
  const files = torrent.files.slice(0, MOST_FILES_READ);
  const main = mainKindOf(torrent.files);
  const { category, extension } = files.length > 0 ? main : mainKindOf([{ path: name, size: 1 }]);
  const isStatedVideo = torrent.content !== undefined && VIDEO_CONTENTS.includes(torrent.content);
  const posed = isStatedVideo || !torrent.content ? posedVideo(name, files, extension, isStatedVideo) : undefined;
  const video = posed ?? videoOf({ name, files, content: torrent.content }, category, extension);
  const paths = files.map(({ path }) => path);
  const guess = (): Content => {
    if (isAdult(name, paths)) return 'adult';
    if (posed) return 'fake';
    if (!video) return contentOf(name, category, extension);
    if (video.isFansub) return 'anime';
    return video.seasons.length + video.episodes.length > 0 || video.aired ? 'tv' : 'movie';
  };
  // An index believes the name too, so its word counts for nothing against a program's.
  const content = (posed ? undefined : torrent.content) ?? guess();
  // Elsewhere than in videos, any mark but S01E02 is more often a model number or a measure.
  const numbering = content === 'movie' ? undefined : (video ?? markedNumbering(name, false));
  const { seasons = [], episodes = [] } = numbering ?? {};
  const { title, year } = video ?? readPlainName(name);
  const { resolution = '', codec = '', aired = null } = video ?? {};
  const [season = null, episode = null] = [seasons[0], episodes[0]];
  return {
    category: main.category,
    content,
    title,
    year,
    resolution,
    codec,
    seasons,
    episodes,
    aired,
    season,
    episode,
  };
}

/** The name read as a video's, if the torrent is one. Films also come as RAR archives and as disc images. */
function videoOf({ name, files, content }: Torrent, category: Category, extension: string): VideoName | undefined {
  const isSure = category === 'video' || (content !== undefined && VIDEO_CONTENTS.includes(content));
  const isPacked = category === 'archive' || extension === 'iso' || extension === 'img';
  if (!isSure && !isPacked && category !== 'other') return undefined;
  const videos = files.filter(({ path }) => categoryOf(extensionOf(path)) === 'video');
  const hasSample = isPacked && videos.some(({ path }) => /sample/i.test(path));
  const isSeason =
    category !== 'software' && /(?<![a-z\d])s\d\d(?![a-z\d])|season|сезон|[季集话話]|(?<![a-z])ep/i.test(name);
  if (!isSure && files.length > 0 && !hasSample && !isSeason && !mayBeVideo(name)) return undefined;
  const largest = Math.max(0, ...videos.map(({ size }) => size));
  const video = readVideoName(name, videos.filter(({ size }) => size > largest / 2).length > 2);
  if (!isSure && !video.isSurelyVideo) {
    if (contentOf(name, 'other', '') !== 'other') return undefined;
    const isNumbered = video.seasons.length + video.episodes.length > 0 && (isSeason || video.isFansub);
    const isFilm =
      files.length === 0 && (TITLE_AND_YEAR.test(name) || (video.year !== null && video.resolution !== ''));
    if (!hasSample && !isNumbered && !isFilm) return undefined;
  }
  const isUnnumbered = video.seasons.length + video.episodes.length === 0;
  return isUnnumbered ? { ...video, ...numberingOfFiles(videos) } : video;
}
