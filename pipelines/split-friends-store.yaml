description: Stores the topic that split-friends writes, in the server that --clickhouse names.

params:
  brokers: [localhost:9092]
  topic: friends
  group: weir-store-friends # processes in one group share the work
  stop_at_end: false # end after storing what Kafka held at the start

streams:
  friends:
    source:
      kafka:
        brokers: ${brokers}
        topic: ${topic}
        group: ${group}
        stop_at_end: ${stop_at_end}
        types: [user, friendship]
    sinks:
      - clickhouse
