description: Crawls the BitTorrent DHT into a Kafka topic, for split-resolver and split-store. Run one for each address.

params:
  brokers: [localhost:9092]
  sightings_topic: sightings
  partitions: 12 # of a new topic; also the most resolvers that get work
  topic_retention: 6h # of a new topic. It holds peers' addresses, so keep this short
  peer_key: ${env.WEIR_PEER_KEY:-} # one secret for all crawlers, or a peer counts once for each that met it
  flows: 4000 # the most entries to hold in the router's table
  router: auto # or linux or openwrt: whose time-outs those entries are counted by
  host: # the local address to use; unset for all, IPv4 and IPv6
  port: 6881 # the first of `nodes` UDP ports; 0 for any
  nodes: 8 # a public address has 8 valid IDs; a small private swarm needs 64
  ids: spread # or neighbour
  bootstrap: # host:port of nodes to join through; unset for the public routers, empty to only listen
  allow_private: false # contact loopback and private addresses too
  packets_per_second: # 0 for no limit; unset to follow from flows
  destinations_per_second: 0 # new entries in the router's table; 0 for no limit but flows
  samples_per_second: 10 # nodes asked for their hashes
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
      dht:
        flows: ${flows}
        router: ${router}
        host: ${host}
        port: ${port}
        nodes: ${nodes}
        ids: ${ids}
        bootstrap: ${bootstrap}
        allow_private: ${allow_private}
        packets_per_second: ${packets_per_second}
        destinations_per_second: ${destinations_per_second}
        samples_per_second: ${samples_per_second}
        peer_key: ${peer_key}
        traffic: true
    sinks:
      - kafka:
          <<: *kafka
          topic: ${sightings_topic}
          keep_addresses: true # a resolver asks the announcer first
          create:
            partitions: ${partitions}
            retention: ${topic_retention}
