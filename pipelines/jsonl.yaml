description: Stores JSON Lines files, such as dead letters, Weir's own output or another crawler's torrent rows.

params:
  paths: # files, gzipped if named *.gz, or - for standard input
  blocklists: [] # files of hashes and words that must not be stored
  block_abuse: true # drop torrents whose names describe child abuse, by the list builtin:abuse

streams:
  lines:
    source:
      jsonl:
        paths: ${paths}
        types: [torrent, sighting, swarm, activity, traffic, user, friendship]
    operators:
      - block:
          lists: ${blocklists}
          abuse: ${block_abuse}

  torrents:
    from: lines
    only: [torrent]
    operators:
      - tokenize
    sinks:
      - clickhouse

  others:
    from: lines
    only: [sighting, swarm, activity, traffic, user, friendship]
    sinks:
      - clickhouse
