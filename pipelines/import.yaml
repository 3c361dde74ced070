description: Stores .torrent files, data sets, and other programs' databases and dumps. `weir import` runs it.

params:
  paths: # files, folders, or - for standard input
  map: [] # field=column, where a column's name doesn't tell
  table: # the table of torrents, in a database with several
  dates: # dmy or mdy, for dates such as 01/02/2024
  encoding: # such as windows-1252, for text that is not UTF-8
  blocklists: [] # files of hashes, words and patterns; a torrent that meets one isn't stored
  block_abuse: true # drop torrents whose names describe child abuse, by the list builtin:abuse
  keep_addresses: false # store the peers' addresses that a data set has

streams:
  files:
    source:
      collection:
        paths: ${paths}
        map: ${map}
        table: ${table}
        dates: ${dates}
        encoding: ${encoding}
    operators:
      - block:
          lists: ${blocklists}
          abuse: ${block_abuse}

  names:
    from: files
    only: [torrent]
    operators:
      - tokenize

  swarms:
    from: files
    only: [swarm]

  torrents:
    from: [names, swarms] # a torrent that comes with its seeders is written once
    sinks:
      - clickhouse

  counts:
    from: files
    only: [activity, sighting, message, traffic, user, friendship] # all but the first come from data sets
    sinks:
      - clickhouse:
          keep_addresses: ${keep_addresses}
