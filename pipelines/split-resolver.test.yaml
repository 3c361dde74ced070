tests:
  - name: resolves an announced hash once, and leaves get_peers alone
    input:
      torrents:
        - { type: sighting, kind: announce, infohash: &announced 08ada5a7a6183aae1e09d831df6748d566095a10 }
        - { type: sighting, kind: announce, infohash: *announced, at: 30s }
        - { type: sighting, kind: get_peers, infohash: &asked c9e15763f722f23e98a29decdfae341b98d53056 }
    mock:
      torrents/resolve:
        - { type: torrent, infohash: *announced, name: announced }
        - { type: torrent, infohash: *asked, name: asked }
    expect:
      torrents:
        - { name: announced }
