tests:
  - name: tokenizes torrents, and stores the other events as they are
    params: { paths: unused }
    input:
      lines:
        - { type: user, name: Otter }
        - { type: torrent, name: Harbour Lights }
        - { type: sighting, kind: sample }
    expect:
      torrents:
        - { search: { name: harbour lights } }
      others:
        - { type: user, name: Otter }
        - { type: sighting, kind: sample }
