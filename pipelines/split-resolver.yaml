description: Fetches the torrents that the sightings topic names, into a torrents topic. Run any number.

params:
  brokers: [localhost:9092]
  sightings_topic: sightings
  torrents_topic: torrents
  partitions: 12 # of a new torrents topic
  group: weir-resolvers # resolvers in one group share the work, and each hash goes to one of them
  session_timeout: 30s # how long a dead resolver's share waits
  kinds: [announce, sample] # add get_peers if resolvers have time to spare; most of those are no torrents
  max_age: 10m # older sightings are skipped, since their peers have likely left; 0 to take all
  skip_stored: true # ask the server that --clickhouse names which torrents it has; false needs no server
  connections: # peers that metadata is fetched from at once; unset to follow from flows
  caches: [] # URL templates of HTTP torrent caches
  blocklists: [] # files of hashes, words and patterns; a torrent that meets one isn't passed on
  block_abuse: true # drop torrents whose names describe child abuse, by the list builtin:abuse
  flows: 4000 # the most entries to hold in the router's table
  router: auto # or linux or openwrt: whose time-outs those entries are counted by
  host: # the local address to use; unset for all, IPv4 and IPv6
  bootstrap: # host:port of DHT nodes to look peers up through; unset for the public routers
  allow_private: false # contact loopback and private addresses too
  packets_per_second: # 0 for no limit; unset to follow from flows
  destinations_per_second: 0 # new entries in the router's table; 0 for no limit but flows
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
  torrents:
    source:
      kafka:
        <<: *kafka
        topic: ${sightings_topic}
        group: ${group}
        session_timeout: ${session_timeout}
        types: [sighting]
    operators:
      - filter:
          keep:
            - kind: ${kinds}
      - dedupe: { by: [infohash, kind], window: 1m }
      - block:
          lists: ${blocklists}
          abuse: ${block_abuse}
      - resolve:
          max_age: ${max_age}
          skip_stored: ${skip_stored}
          connections: ${connections}
          caches: ${caches}
          flows: ${flows}
          router: ${router}
          host: ${host}
          bootstrap: ${bootstrap}
          allow_private: ${allow_private}
          packets_per_second: ${packets_per_second}
          destinations_per_second: ${destinations_per_second}
      - block:
          lists: ${blocklists}
          abuse: ${block_abuse}
    sinks:
      - kafka:
          <<: *kafka
          topic: ${torrents_topic}
          create:
            partitions: ${partitions}
