description: Stores .torrent files. `weir import` runs it.

params:
  paths: # files and folders
  blocklists: [] # files of hashes, words and patterns; a torrent that meets one isn't stored

streams:
  torrents:
    source:
      torrent-files:
        paths: ${paths}
    operators:
      - block:
          lists: ${blocklists}
      - tokenize
    sinks:
      - clickhouse
