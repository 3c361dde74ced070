description: Crawls the BitTorrent DHT, fetches the torrents that it hears of, and stores them for searching.

params:
  host: # the local address to use; unset for all, IPv4 and IPv6
  port: 6881 # the first of `nodes` UDP ports; 0 for any
  nodes: 64
  ids: spread # or neighbour
  bootstrap: # host:port of nodes to join through; unset for the public routers, empty to only listen
  allow_private: false # contact loopback and private addresses too
  read_only: false # ask but never answer
  packets_per_second: 500 # 0 for no limit
  packets_per_address: 45 # within 10 s; libtorrent bans at 50
  destinations_per_second: 50 # new entries in the router's table; 0 for no limit
  samples_per_second: 10 # nodes asked for their hashes
  resolve: true # false for sightings only
  connections: 200 # peers that metadata is fetched from at once
  caches: [] # URL templates of HTTP torrent caches
  scrape: false # also estimate seeders and leechers
  blocklists: [] # files of hashes, words and patterns that are neither fetched nor stored
  retention: 30d # how long raw sightings are kept; their totals stay
  max_size: # stop when the store reaches this size, such as 50GB

streams:
  sightings:
    source:
      dht:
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
    operators:
      - block:
          lists: ${blocklists}
    sinks:
      - clickhouse:
          retention: ${retention}
          max_size: ${max_size}

  torrents:
    enabled: ${resolve}
    from: sightings
    only: [sighting]
    operators:
      # With the kind in the key, the announce that follows a get_peers still passes, and it names a peer.
      - dedupe: { by: [infohash, kind], window: 1m }
      # Each kind has its own rate and queue, so a flood of get_peers takes nothing from the other two.
      - rate-limit: { by: [kind], rate: 250/s, queue: 30000, queue_per_key: 10000 }
      - resolve:
          host: ${host}
          connections: ${connections}
          caches: ${caches}
      - block:
          lists: ${blocklists}
      - tokenize
    sinks:
      - clickhouse

  swarms:
    enabled: ${scrape}
    from: torrents
    operators:
      - scrape
    sinks:
      - clickhouse
