# weir run pipeline.yaml      runs it; --dry-run prints in place of every sink
# weir check pipeline.yaml    finds mistakes
# weir test pipeline.yaml     runs the cases in pipeline.test.yaml
# weir list [COMPONENT]       shows what can stand here, and its options
description: Stores the torrents in a packet capture, and prints the larger ones.

# Defaults for the references below. Change one for a run with --set min_size=1MB.
params:
  capture: ../../sample/base.pcap.gz # a pcap or pcapng file
  min_size: 20KB # smaller torrents are stored, but not printed

streams:
  # A stream has a source, then operators, then sinks.
  torrents:
    source:
      capture:
        paths:
          - ${capture}
        torrents: true
    only: [torrent] # this source gives sightings too
    operators:
      - dedupe: { by: [infohash], window: 1h }
      - block # drops names that describe child abuse, and takes lists of your own
      - tokenize # prepares names for `weir search`
    sinks:
      - clickhouse # the store in ./weir-data

  # Or it goes on from where other streams end.
  large:
    from: torrents
    operators:
      - filter:
          keep:
            - size:
                min: ${min_size}
      - select: { fields: [name, size], rename: { size: bytes } }
    sinks:
      - jsonl # standard output, unless it is given a path
