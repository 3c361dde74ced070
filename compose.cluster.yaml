# A crawl through Kafka into two shards of two replicas. Settings go in .env; docs/cluster.md describes it.
name: weir-cluster

x-clickhouse: &clickhouse
  image: clickhouse/clickhouse-server:26.7
  environment:
    CLICKHOUSE_USER: weir
    CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?put a secret in .env with - echo CLICKHOUSE_PASSWORD=$$(openssl rand -hex 16) >> .env}
  configs:
    - source: cluster
      target: /etc/clickhouse-server/config.d/cluster.xml
  healthcheck:
    test: [CMD, wget, -q, --spider, 'http://127.0.0.1:8123/ping']
    interval: 5s
    start_period: 2m
  ulimits:
    nofile: 262144
  restart: unless-stopped

x-weir: &weir
  build: .
  environment:
    WEIR_CLICKHOUSE: http://weir:${CLICKHOUSE_PASSWORD}@shard1a:8123,http://shard1b:8123,http://shard2a:8123,http://shard2b:8123
    WEIR_CLUSTER: weir
    WEIR_TOKEN: ${WEIR_TOKEN:?put a secret in .env with - echo WEIR_TOKEN=$$(openssl rand -hex 16) >> .env}
    WEIR_PEER_KEY: ${WEIR_PEER_KEY:?put a secret in .env with - echo WEIR_PEER_KEY=$$(openssl rand -hex 16) >> .env}
  depends_on:
    kafka: { condition: service_started }
    shard1a: { condition: service_healthy }
    shard1b: { condition: service_healthy }
    shard2a: { condition: service_healthy }
    shard2b: { condition: service_healthy }
  # The image's check asks the web page, which only one service has.
  healthcheck: { disable: true }
  restart: unless-stopped
  stop_grace_period: 20s
  init: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

services:
  shard1a: { <<: *clickhouse, volumes: ['shard1a:/var/lib/clickhouse'] }
  shard1b: { <<: *clickhouse, volumes: ['shard1b:/var/lib/clickhouse'] }
  shard2a: { <<: *clickhouse, volumes: ['shard2a:/var/lib/clickhouse'] }
  shard2b: { <<: *clickhouse, volumes: ['shard2b:/var/lib/clickhouse'] }

  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ['kafka:/var/lib/kafka/data']
    restart: unless-stopped

  crawler:
    <<: *weir
    command: [run, split-crawler, --set, 'brokers=kafka:9092']
    ports: ['6881-6888:6881-6888/udp']
    volumes: ['crawler:/data']

  resolver:
    <<: *weir
    command: [run, split-resolver, --set, 'brokers=kafka:9092']
    volumes: ['resolver:/data']

  store:
    <<: *weir
    command: [run, split-store, --set, 'brokers=kafka:9092']
    volumes: ['store:/data']

  web:
    <<: *weir
    command: [serve, --host, 0.0.0.0]
    healthcheck: { start_period: 2m }
    ports: ['${WEIR_WEB_ADDRESS:-127.0.0.1:9347}:9347']
    volumes: ['web:/data']

configs:
  cluster:
    content: |
      <clickhouse>
        <remote_servers>
          <weir>
            <secret from_env="CLICKHOUSE_PASSWORD"/>
            <shard>
              <replica><host>shard1a</host><port>9000</port></replica>
              <replica><host>shard1b</host><port>9000</port></replica>
            </shard>
            <shard>
              <replica><host>shard2a</host><port>9000</port></replica>
              <replica><host>shard2b</host><port>9000</port></replica>
            </shard>
          </weir>
        </remote_servers>
      </clickhouse>

volumes:
  { shard1a: {}, shard1b: {}, shard2a: {}, shard2b: {}, kafka: {}, crawler: {}, resolver: {}, store: {}, web: {} }
