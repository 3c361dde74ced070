tests:
  - name: stores sightings, and makes torrents searchable
    input:
      sightings:
        - { type: sighting, kind: sample }
      torrents:
        - { type: torrent, name: Harbour Lights }
    expect:
      sightings:
        - { kind: sample }
      torrents:
        - { search: { name: harbour lights } }
