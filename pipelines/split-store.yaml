description: Stores the sightings and torrents topics in the server that --clickhouse names. Run any number.

params:
  brokers: [localhost:9092]
  sightings_topic: sightings
  torrents_topic: torrents
  group: weir-store # the start of the two consumer groups' names
  blocklists: [] # files of hashes, words and patterns; a torrent that meets one isn't stored
  block_abuse: true # drop torrents whose names describe child abuse, by the list builtin:abuse
  retention: 30d # how long raw sightings are kept; their totals stay
  max_size: # the most that the store may take, such as 50GB
  when_full: stop # at max_size; or pause until there is space, or evict the torrents not seen for longest
  stop_at_end: false # end after storing what Kafka held at the start

streams:
  sightings:
    source:
      kafka:
        brokers: ${brokers}
        topic: ${sightings_topic}
        group: ${group}-sightings
        stop_at_end: ${stop_at_end}
        types: [sighting, traffic]
    sinks:
      - clickhouse:
          retention: ${retention}
          max_size: ${max_size}
          when_full: ${when_full}

  torrents:
    source:
      kafka:
        brokers: ${brokers}
        topic: ${torrents_topic}
        group: ${group}-torrents
        stop_at_end: ${stop_at_end}
        types: [torrent]
    operators:
      - block:
          lists: ${blocklists}
          abuse: ${block_abuse}
      - tokenize
    sinks:
      - clickhouse
