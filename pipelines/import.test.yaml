tests:
  - name: makes names and paths searchable
    params: { paths: unused }
    input:
      files:
        - { type: torrent, name: Ｈarbour Lights, files: [{ path: Disc 1/Dawn.flac, size: 7 }] }
    expect:
      torrents:
        - { name: Ｈarbour Lights, search: { name: harbour lights, all: "harbour lights\ndisc 1/dawn.flac" } }
