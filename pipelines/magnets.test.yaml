tests:
  - name: makes a fetched torrent searchable
    input:
      torrents:
        - { type: magnet, infohash: &hash 08ada5a7a6183aae1e09d831df6748d566095a10 }
    mock:
      torrents/resolve:
        - { type: torrent, infohash: *hash, name: Harbour Lights }
    expect:
      torrents:
        - { infohash: *hash, search: { name: harbour lights } }

  - name: counts a link that can't be resolved as a failure
    input:
      torrents:
        - { type: magnet }
    expect:
      torrents: []
    failed: 1
