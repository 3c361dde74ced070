description: Crawls the BitTorrent DHT, fetches the torrents that it hears of, and stores them for searching.

params:
  flows: 4000 # the most entries to hold in the router's table; the crawl grows to fill them
  router: auto # or linux or openwrt: whose time-outs those entries are counted by
  host: # the local address to use; unset for all, IPv4 and IPv6
  port: 6881 # the first of `nodes` UDP ports; 0 for any
  nodes: 8 # a public address has 8 valid IDs; a small private swarm needs 64
  ids: spread # or neighbour
  bootstrap: # host:port of nodes to join through; unset for the public routers, empty to only listen
  allow_private: false # contact loopback and private addresses too
  read_only: false # ask but never answer
  packets_per_second: # 0 for no limit; unset to follow from flows
  packets_per_address: 45 # within 10 s; libtorrent bans at 50
  destinations_per_second: 0 # new entries in the router's table; 0 for no limit but flows
  samples_per_second: # nodes asked for their hashes; unset to follow from flows
  resolve: true # false for sightings only
  connections: # peers that metadata is fetched from at once; unset to follow from flows
  caches: [] # URL templates of HTTP torrent caches
  scrape: false # also estimate the seeders and leechers of each new torrent
  rescrape: ${scrape} # estimate them again, every hour, for the torrents that people look at
  messages: false # also store every DHT message, for dht_messages and dht_nodes
  blocklists: [] # files of hashes, words and patterns that are neither fetched nor stored
  block_abuse: true # drop torrents whose names describe child abuse, by the list builtin:abuse
  retention: 30d # how long raw sightings are kept; their totals stay
  max_size: # the most that the store may take, such as 50GB
  when_full: stop # at max_size; or pause until there is space, or evict the torrents not seen for longest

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
        read_only: ${read_only}
        packets_per_second: ${packets_per_second}
        packets_per_address: ${packets_per_address}
        destinations_per_second: ${destinations_per_second}
        samples_per_second: ${samples_per_second}
        traffic: true
        messages: ${messages}
    operators:
      - block:
          lists: ${blocklists}
          abuse: ${block_abuse}
    sinks:
      - clickhouse:
          batch_time: 5s # an insert costs much the same whatever its size
          retention: ${retention}
          max_size: ${max_size}
          when_full: ${when_full}

  torrents:
    enabled: ${resolve}
    from: sightings
    only: [sighting]
    operators:
      # With the kind in the key, the announce that follows a get_peers still passes, and it names a peer.
      - dedupe: { by: [infohash, kind], window: 1m }
      # Each kind has its own rate and queue, so a flood of get_peers takes nothing from the other two.
      - rate-limit: { by: [kind], rate: 10000/s, queue: 30000, queue_per_key: 10000 }
      - resolve:
          host: ${host}
          connections: ${connections}
          caches: ${caches}
      - block:
          lists: ${blocklists}
          abuse: ${block_abuse}
      - tokenize
    sinks:
      - clickhouse:
          batch_time: 5s

  swarms:
    enabled: ${scrape}
    from: torrents
    operators:
      - scrape
    sinks:
      - clickhouse

  # Apart from `swarms`, so that what people wait for doesn't queue behind every new torrent.
  looked_at:
    enabled: ${rescrape}
    source: looked-at
    operators:
      - scrape: { concurrency: 2 }
    sinks:
      - clickhouse
