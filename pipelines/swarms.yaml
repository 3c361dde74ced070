description: Estimates the seeders and leechers of each torrent on a list, again and again, and keeps their history.

params:
  paths: ['-'] # text files of magnet links or hashes, read again for each round; - is standard input
  every: 30m # the pause between two rounds
  blocklists: [] # files of hashes; a torrent on one isn't followed
  block_abuse: true # leave out the hashes that the list builtin:abuse has blocked in this data folder
  bootstrap: # host:port of DHT nodes, in place of the public routers
  flows: 4000 # the most entries to hold in the router's table
  router: auto # or linux or openwrt: whose time-outs those entries are counted by
  host: # local address to dial from
  allow_private: false # contact loopback and private addresses too
  packets_per_second: # DHT packets; 0 for no limit; unset to follow from flows
  destinations_per_second: 0 # new addresses contacted; 0 for no limit but flows

streams:
  swarms:
    source:
      magnets:
        paths: ${paths}
        every: ${every}
    operators:
      - block:
          lists: ${blocklists}
          abuse: ${block_abuse}
      - scrape:
          bootstrap: ${bootstrap}
          flows: ${flows}
          router: ${router}
          host: ${host}
          allow_private: ${allow_private}
          packets_per_second: ${packets_per_second}
          destinations_per_second: ${destinations_per_second}
    sinks:
      - clickhouse
