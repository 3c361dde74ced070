description: Fetches and stores the torrents on a list of magnet links or hashes, and names each that fails.

params:
  paths: ['-'] # text files; - is standard input
  caches: [] # URLs of HTTP caches, with {hash}; asked when no peer delivers
  connections: 200
  bootstrap: # host:port of DHT nodes, in place of the public routers
  host: # local address to dial from
  allow_private: false
  packets_per_second: 500
  destinations_per_second: 50

streams:
  torrents:
    source:
      magnets:
        paths: ${paths}
    operators:
      - resolve:
          caches: ${caches}
          connections: ${connections}
          bootstrap: ${bootstrap}
          host: ${host}
          allow_private: ${allow_private}
          packets_per_second: ${packets_per_second}
          destinations_per_second: ${destinations_per_second}
      - tokenize
    sinks:
      - clickhouse
