export const CATEGORIES = ['video', 'audio', 'book', 'image', 'software', 'archive', 'other'] as const;
export type Category = (typeof CATEGORIES)[number];

interface Torrent {
  name: string;
  files: readonly { path: string; size: number }[];
}

export interface Classification {
  category: Category;
  season: number | null;
  episode: number | null;
}

const EXTENSIONS: Record<Category, string> = {
  video: '3gp asf avi divx flv m2ts m4v mkv mov mp4 mpeg mpg mts ogm ogv rm rmvb ts vob webm wmv',
  audio: 'aac ac3 aif aiff alac ape dff dsf dts flac m4a m4b mid mka mp2 mp3 oga ogg opus wav wma wv',
  book: 'azw azw3 cb7 cbr cbz chm djv djvu doc docx epub fb2 lit mobi odt pdf rtf',
  image: 'arw avif bmp cr2 dng gif heic jpeg jpg jxl nef png psd svg tif tiff webp',
  software: 'aab apk appimage deb dll dmg exe img ipa iso jar msi msix nsp ova pkg qcow2 rpm vmdk xci',
  archive: '7z bz2 gz lz4 rar tar tgz xz zip zst',
  other: '',
};

const CATEGORY_OF = new Map(
  CATEGORIES.flatMap((category) => EXTENSIONS[category].split(' ').map((extension) => [extension, category])),
);

/** Releases put their marks within a file name's length. */
const SEARCHED_CHARACTERS = 512;

/** The surest forms come first. Letters and digits of other scripts may touch a mark, as they do in CJK names. */
const MARKS = [
  /(?<![a-z\d])s(?<season>\d{1,2}|(?:19|20)\d\d)[ ._-]?ep?(?<episode>\d{1,4})(?!\d)/,
  /(?<![a-z\d])(?<season>\d{1,2})x(?!26[456])(?<episode>\d{2,3})(?![a-z\d])/,
  /(?:season|сезон)[ ._:-]*(?<season>\d{1,2})(?!\d)(?:[ ._,-]*(?:episode|серия)[ ._:-]*(?<episode>\d{1,4})(?!\d))?/,
  /第(?<season>\d{1,2})季(?:[ ._-]*第(?<episode>\d{1,4})[集话話])?/,
  /(?<![a-z\d'’])s(?<season>\d\d)(?![a-z\d])/,
  /(?<![a-z\d])(?:ep|episode)[ ._]?(?<episode>\d{1,4})(?![a-z\d])/,
  /第(?<episode>\d{1,4})[集话話]/,
];

/** The category is the kind of file with the most bytes. Season and episode come from the name. */
export function classify({ name, files }: Torrent): Classification {
  const bytes = new Map<Category, number>();
  for (const { path, size } of files) {
    const category = categoryOfPath(path);
    bytes.set(category, (bytes.get(category) ?? 0) + size);
  }
  const [category = 'other'] = [...bytes].sort((a, b) => b[1] - a[1])[0] ?? [];
  const text = name.slice(0, SEARCHED_CHARACTERS).normalize('NFKC').toLowerCase();
  // Elsewhere such a mark is more often a model number or a measure. Episodes do come packed in archives.
  const mayBeSeries = category === 'video' || category === 'archive';
  const marks = mayBeSeries ? MARKS : MARKS.slice(0, 1);
  const { season, episode } = marks.map((mark) => mark.exec(text)?.groups).find(Boolean) ?? {};
  return { category, season: season ? Number(season) : null, episode: episode ? Number(episode) : null };
}

export function categoryOfPath(path: string): Category {
  const extension = /\.([a-z\d]{1,8})$/.exec(path.slice(-9).toLowerCase())?.[1];
  if (extension === undefined) return 'other';
  // The further volumes of a split archive: .r00, .z01, .001.
  return CATEGORY_OF.get(extension) ?? (/^[rz0]\d\d$/.test(extension) ? 'archive' : 'other');
}
