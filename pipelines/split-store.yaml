description: Stores the sightings and torrents topics in the server that --clickhouse names. Run any number.

params:
  brokers: [localhost:9092]
  sightings_topic: sightings
  torrents_topic: torrents
  group: weir-store # the start of the two consumer groups' names
  retention: 30d # how long raw sightings are kept; their totals stay
  max_size: # stop when the store reaches this size, such as 50GB

streams:
  sightings:
    source:
      kafka:
        brokers: ${brokers}
        topic: ${sightings_topic}
        group: ${group}-sightings
        types: [sighting, traffic]
    sinks:
      - clickhouse:
          retention: ${retention}
          max_size: ${max_size}

  torrents:
    source:
      kafka:
        brokers: ${brokers}
        topic: ${torrents_topic}
        group: ${group}-torrents
        types: [torrent]
    operators:
      - tokenize
    sinks:
      - clickhouse
