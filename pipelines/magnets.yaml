description: Fetches and stores the torrents on a list of magnet links or hashes, and names each that fails.

params:
  paths: ['-'] # text files; - is standard input
  caches: [] # URLs of HTTP caches, with {hash}; asked when no peer delivers
  blocklists: [] # files of hashes, words and patterns; a torrent that meets one isn't stored
  block_abuse: true # drop torrents whose names describe child abuse, by the list builtin:abuse
  connections: # open connections to peers; unset to follow from flows
  bootstrap: # host:port of DHT nodes, in place of the public routers
  flows: 4000 # the most entries to hold in the router's table
  router: auto # or linux or openwrt: whose time-outs those entries are counted by
  host: # local address to dial from
  allow_private: false # contact loopback and private addresses too
  packets_per_second: # DHT packets; 0 for no limit; unset to follow from flows
  packets_per_address: 45 # DHT packets to one address in 10 s; other clients ban at 50
  destinations_per_second: 0 # new addresses contacted; 0 for no limit but flows

streams:
  torrents:
    source:
      magnets:
        paths: ${paths}
    operators:
      - block:
          lists: ${blocklists}
          abuse: ${block_abuse}
      - resolve:
          caches: ${caches}
          connections: ${connections}
          bootstrap: ${bootstrap}
          flows: ${flows}
          router: ${router}
          host: ${host}
          allow_private: ${allow_private}
          packets_per_second: ${packets_per_second}
          packets_per_address: ${packets_per_address}
          destinations_per_second: ${destinations_per_second}
      - block:
          lists: ${blocklists}
          abuse: ${block_abuse}
      - tokenize
    sinks:
      - clickhouse
