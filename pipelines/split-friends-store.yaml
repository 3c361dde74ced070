description: Stores the topic that split-friends writes, in the server that --clickhouse names.

params:
  brokers: [localhost:9092]
  topic: friends
  group: weir-store-friends # processes in one group share the work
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
  friends:
    source:
      kafka:
        <<: *kafka
        topic: ${topic}
        group: ${group}
        stop_at_end: ${stop_at_end}
        types: [user, friendship]
    sinks:
      - clickhouse
