export const CATEGORIES = ['video', 'audio', 'book', 'image', 'software', 'archive', 'other'] as const;
export type Category = (typeof CATEGORIES)[number];

export interface File {
  path: string;
  size: number;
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

/** What runs when it is opened on Windows. */
export const PROGRAM_EXTENSIONS = ['bat', 'cmd', 'exe', 'lnk', 'msi', 'pif', 'scr', 'vbs'];

const CATEGORY_OF = new Map(
  CATEGORIES.flatMap((category) => EXTENSIONS[category].split(' ').map((extension) => [extension, category])),
);

export function extensionOf(path: string): string {
  return /\.([a-z\d]{1,8})$/.exec(path.slice(-9).toLowerCase())?.[1] ?? '';
}

export function categoryOf(extension: string): Category {
  // The further volumes of a split archive: .r00, .z01, .001.
  return CATEGORY_OF.get(extension) ?? (/^[rz0]\d\d$/.test(extension) ? 'archive' : 'other');
}

/** The kind of file with the most bytes, and the extension with the most bytes within that kind. */
export function mainKindOf(files: readonly File[]): { category: Category; extension: string } {
  const byExtension = new Map<string, number>();
  for (const { path, size } of files) add(byExtension, extensionOf(path), size);
  const byCategory = new Map<Category, number>();
  for (const [extension, bytes] of byExtension) add(byCategory, categoryOf(extension), bytes);
  const category = largest([...byCategory]) ?? 'other';
  const extension = largest([...byExtension].filter(([name]) => categoryOf(name) === category)) ?? '';
  return { category, extension };
}

function add<Key>(totals: Map<Key, number>, key: Key, bytes: number): void {
  totals.set(key, (totals.get(key) ?? 0) + bytes);
}

function largest<Key>(totals: [Key, number][]): Key | undefined {
  return totals.sort((a, b) => b[1] - a[1])[0]?.[0];
}
