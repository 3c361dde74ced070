description: Stores the sightings and torrents topics in the server that --clickhouse names. Run any number.

params:
  brokers: [localhost:9092]
  sightings_topic: sightings
  torrents_topic: torrents
  group: weir-store # the start of the two consumer groups' names
  retention: 30d # how long raw sightings are kept; their totals stay
  max_size: # stop when the store reaches this size, such as 50GB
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

  torrents:
    source:
      kafka:
        brokers: ${brokers}
        topic: ${torrents_topic}
        group: ${group}-torrents
        stop_at_end: ${stop_at_end}
        types: [torrent]
    operators:
      - tokenize
    sinks:
      - clickhouse
