tests:
  - name: finds the sample's sightings and torrents
    params: { paths: unused }
    input:
      packets:
        capture:
          paths: ../sample/base.pcap.gz
          torrents: true
    expect:
      sightings: { count: 1533 }
      torrents:
        count: 28
        contains:
          - { name: Ο φάρος του νησιού, size: 31625, search: { name: ο φάροσ του νησιού } }

  - name: sends traffic with the sightings, and fetches nothing
    params: { paths: unused }
    input:
      packets:
        - { type: sighting, kind: announce }
        - { type: traffic }
    expect:
      sightings: [{ type: sighting }, { type: traffic }]
      torrents: []
