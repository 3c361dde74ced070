description: Prints and stores the main format of each torrent in a packet capture, with plugin.mjs.

# Files beside this one, or installed packages. `weir list plugin.yaml` shows what they add.
plugins:
  - ./plugin.mjs

params:
  capture: ../../sample/base.pcap.gz # a pcap or pcapng file

streams:
  formats:
    source:
      capture:
        paths:
          - ${capture}
        torrents: true
    only: [torrent]
    operators:
      - main-format: { min_share: 0.8 }
    sinks:
      - jsonl
      - clickhouse
