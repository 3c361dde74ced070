description: Stores the sightings, traffic and torrents in packet captures. `weir replay` runs it.

params:
  paths: # pcap or pcapng files, plain, gzip or zstd; - for standard input
  torrents: # a folder of .torrent files, for hashes whose metadata is not in the capture
  speed: 0 # a multiple of the capture's own pace; 0 for as fast as possible
  from: # leave out what came before this time
  to: # leave out what came at this time or later
  origin: # a name for these captures in the store; unset for each file's own
  blocklists: [] # files of hashes, words and patterns; a torrent that meets one isn't stored
  block_abuse: true # drop torrents whose names describe child abuse, by the list builtin:abuse
  messages: false # also store every DHT message, for dht_messages and dht_nodes
  keep_addresses: false # store peers' addresses, not only a keyed hash of them

streams:
  packets:
    source:
      capture:
        paths: ${paths}
        speed: ${speed}
        from: ${from}
        to: ${to}
        origin: ${origin}
        torrents: true
        traffic: true
        messages: ${messages}
    operators:
      - block:
          lists: ${blocklists}
          abuse: ${block_abuse}

  sightings:
    from: packets
    only: [sighting, traffic]
    sinks:
      - clickhouse:
          keep_addresses: ${keep_addresses}
          batch_rows: 120000 # fewer parts to merge
          batch_bytes: 32MiB
          batch_time: 5s # an insert costs much the same whatever its size

  messages:
    enabled: ${messages}
    from: packets
    only: [message]
    sinks:
      - clickhouse:
          keep_addresses: ${keep_addresses}
          batch_rows: 120000
          batch_bytes: 32MiB
          batch_time: 5s

  torrents:
    from: packets
    only: [sighting, torrent]
    operators:
      - resolve:
          via: []
          folder: ${torrents}
          skip_stored: false # with nothing to fetch, asking the store costs more than storing a torrent again
      # Torrents from the folder have a name only now.
      - block:
          lists: ${blocklists}
          abuse: ${block_abuse}
      - tokenize
    sinks:
      - clickhouse:
          batch_time: 5s
