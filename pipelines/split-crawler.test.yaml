tests:
  - name: passes on repeats, and the address that a resolver needs
    live: true
    input:
      sightings:
        - { type: sighting, infohash: &hash 08ada5a7a6183aae1e09d831df6748d566095a10, address: 192.0.2.1, port: 6881 }
        - { type: sighting, infohash: *hash }
    expect:
      sightings:
        - { infohash: *hash, address: 192.0.2.1, port: 6881 }
        - { infohash: *hash }
