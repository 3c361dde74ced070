// Malware spreads under the names of films and episodes.

import { hasSoftwareWord } from './content.js';
import { categoryOf, extensionOf, PROGRAM_EXTENSIONS, type File } from './file-kinds.js';
import { readVideoName, type VideoName } from './video-name.js';

/** The video that a torrent claims to be, if it is a program. `extension` is that of its main files. */
export function posedVideo(
  name: string,
  files: readonly File[],
  extension: string,
  isStatedVideo: boolean,
): VideoName | undefined {
  if (!PROGRAM_EXTENSIONS.includes(extension)) return undefined;
  const stemOf = (path: string): string =>
    extensionOf(path) === extension ? path.slice(0, -extension.length - 1).trimEnd() : path;
  const programs = files.map(({ path }) => path).filter((path) => extensionOf(path) === extension);
  const video = readVideoName(stemOf(name));
  // Windows hides the last extension, and shows "Film.mkv.exe" as "Film.mkv".
  if ([name, ...programs].some((path) => categoryOf(extensionOf(stemOf(path))) === 'video')) return video;
  // A player or a converter names codecs and discs too, but no year or episode beside them.
  const isRelease = video.isSurelyVideo && (video.year !== null || video.episodes.length > 0);
  return (isRelease || isStatedVideo) && !hasSoftwareWord(name) ? video : undefined;
}
