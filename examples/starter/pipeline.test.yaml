# `weir test` runs these against pipeline.yaml, on a virtual clock and with no network or store.
tests:
  - name: passes on only the larger torrents
    # Events in place of a stream's source. Fields that are left out get defaults.
    input:
      torrents:
        - { type: torrent, name: notes.txt, size: 900 }
        - { type: torrent, name: film.mkv, size: 70000 }
    # What must leave each stream, in order. Only the fields named are compared.
    expect:
      torrents:
        - { name: notes.txt }
        - { name: film.mkv }
      large:
        - { name: film.mkv, bytes: 70000 }

  - name: drops a repeat within the hour
    input:
      torrents:
        - { type: torrent, infohash: &hash 08ada5a7a6183aae1e09d831df6748d566095a10 }
        - { type: torrent, infohash: *hash, at: 59m }
        - { type: torrent, infohash: *hash, at: 61m }
    expect:
      torrents:
        - { at: 0s }
        - { at: 61m }

  - name: finds every torrent in the sample capture
    params: { min_size: 0 }
    input:
      torrents:
        capture:
          paths: ../../sample/base.pcap.gz
          torrents: true
    expect:
      large: { count: 28 }
