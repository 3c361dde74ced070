description: Stores JSON Lines files, such as dead letters, Weir's own output or another crawler's torrent rows.

params:
  paths: # files, gzipped if named *.gz, or - for standard input
  blocklists: [] # files of hashes and words that must not be stored

streams:
  lines:
    source:
      jsonl:
        paths: ${paths}
        types: [torrent, sighting, swarm, activity, traffic, user, friendship]
    operators:
      - block:
          lists: ${blocklists}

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
