description: Stores the topic that split-friends writes, in the server that --clickhouse names.

params:
  brokers: [localhost:9092]
  topic: friends
  group: weir-store-friends # processes in one group share the work

streams:
  friends:
    source:
      kafka:
        brokers: ${brokers}
        topic: ${topic}
        group: ${group}
        types: [user, friendship]
    sinks:
      - clickhouse
