// Each resolution and codec by its usual name, with the other names that it goes by.

export const RESOLUTIONS: Record<string, readonly string[]> = {
  '4320p': ['8k'],
  '2160p': ['4k', 'uhd'],
  '1440p': ['2k', 'qhd'],
  '1080p': ['1080i', 'fhd', 'fullhd'],
  '720p': ['720i'],
  '576p': ['576i'],
  '480p': ['480i'],
  '360p': [],
  '240p': [],
};

export const CODECS: Record<string, readonly string[]> = {
  x264: ['h264', 'avc'],
  x265: ['h265', 'hevc'],
  av1: [],
  vp9: [],
  vc1: [],
  xvid: [],
  divx: ['dvix'],
  mpeg2: [],
};

export function usualName(formats: Record<string, readonly string[]>, name = ''): string | undefined {
  const plain = name.toLowerCase().replace(/[ ._-]/g, '');
  return Object.keys(formats).find((usual) => usual === plain || formats[usual]?.includes(plain));
}
