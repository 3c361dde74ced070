tests:
  - name: gives an estimate in each round
    input:
      swarms:
        - { type: magnet, infohash: &hash 08ada5a7a6183aae1e09d831df6748d566095a10 }
        - { type: magnet, infohash: *hash, at: 30m }
    mock:
      swarms/scrape:
        - { type: swarm, infohash: *hash, seeders: 12, leechers: 3 }
    expect:
      swarms:
        - { infohash: *hash, seeders: 12, at: 0s }
        - { infohash: *hash, seeders: 12, at: 30m }
