description: Stores .torrent files. `weir import` runs it.

params:
  paths: # files and folders

streams:
  torrents:
    source:
      torrent-files:
        paths: ${paths}
    operators:
      - tokenize
    sinks:
      - clickhouse
