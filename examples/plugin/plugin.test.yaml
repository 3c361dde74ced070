tests:
  - name: adds up the files of one format
    input:
      formats:
        - type: torrent
          name: An album
          files:
            - { path: one.flac, size: 450 }
            - { path: two.FLAC, size: 450 }
            - { path: cover.jpg, size: 100 }
    expect:
      formats:
        - { name: An album, format: flac }

  - name: calls it mixed when no format has its share
    input:
      formats:
        - type: torrent
          files:
            - { path: talk.mp4, size: 700 }
            - { path: slides.pdf, size: 300 }
    expect:
      formats:
        - { format: mixed }
