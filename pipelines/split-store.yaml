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
  tls: false # connect to Kafka with TLS; any of the next three implies it
  tls_ca: # PEM file of the authority that signed the brokers' certificates
  tls_cert: # PEM file of Weir's own certificate, where the brokers ask for one
  tls_key: # PEM file of that certificate's key
  username: # the Kafka user; with token_url, the client's id
  password: ${env.WEIR_KAFKA_PASSWORD:-} # that user's password, or the client's secret
  sasl: # plain, scram-sha-256, scram-sha-512 or oauthbearer; default: scram-sha-512, or by the token
  token_url: # the OAuth server's token endpoint
  scope: # what token_url is asked for
  token_file: # in place of token_url, a file that holds a token
  extensions: [] # name=value pairs that are sent with a token

x-kafka: &kafka
  brokers: ${brokers}
  tls: ${tls}
  tls_ca: ${tls_ca}
  tls_cert: ${tls_cert}
  tls_key: ${tls_key}
  username: ${username}
  password: ${password}
  sasl: ${sasl}
  token_url: ${token_url}
  scope: ${scope}
  token_file: ${token_file}
  extensions: ${extensions}

streams:
  sightings:
    source:
      kafka:
        <<: *kafka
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
        <<: *kafka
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
