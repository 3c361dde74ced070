tests:
  - name: stores every sighting, and resolves a hash once a minute for each kind
    live: true
    input:
      sightings:
        - { type: sighting, kind: get_peers, infohash: &hash 08ada5a7a6183aae1e09d831df6748d566095a10 }
        - { type: sighting, kind: get_peers, infohash: *hash, at: 1s }
        - { type: sighting, kind: announce, infohash: *hash, at: 2s }
        - { type: traffic }
        - { type: sighting, kind: get_peers, infohash: *hash, at: 61s }
    mock:
      torrents/resolve:
        - { type: torrent, infohash: *hash, name: Harbour LIGHTS }
    expect:
      sightings: { count: 5 }
      torrents:
        - { at: 0s, name: Harbour LIGHTS, search: { name: harbour lights } }
        - { at: 2s }
        - { at: 61s }

  - name: with resolve off, stores sightings only
    params: { resolve: false }
    input:
      sightings:
        - { type: sighting, infohash: *hash }
    expect:
      sightings:
        - { infohash: *hash }
      torrents: []

  - name: with scrape on, estimates the swarm of each torrent
    params: { scrape: true }
    input:
      sightings:
        - { type: sighting, infohash: *hash }
    mock:
      torrents/resolve:
        - { type: torrent, infohash: *hash }
      swarms/scrape:
        - { type: swarm, infohash: *hash, seeders: 12 }
    expect:
      swarms:
        - { infohash: *hash, seeders: 12 }
