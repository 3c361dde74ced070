description: Posts to a web hook, once, when a torrent that matches a search appears in the store.

params:
  search: # the terms, as for "weir search"
  url: # the web hook
  match: best # or exact
  files: false # also look in the files' paths
  exclude: '' # terms that must not occur
  content: '' # such as movie,tv
  min_size: '' # such as 700MB
  max_size: ''
  private: false # also post private torrents
  blocklists: [] # files of hashes, words and patterns; a torrent that meets one isn't posted
  block_abuse: true # drop torrents whose names describe child abuse, by the list builtin:abuse
  existing: false # also post the torrents that match at the first run
  every: 1m # the pause between two searches
  stop_at_end: false # search once and end, as under cron
  headers: # lines of "Name: value"
  body: # Slack and its like show "text"
    text: 'New: {{ name | slack }} {{ magnet | slack }}'
    infohash: '{{ infohash }}'
    name: '{{ name }}'
    size: '{{ size }}'
    magnet: '{{ magnet }}'

streams:
  matches:
    source:
      search:
        text: ${search}
        files: ${files}
        filters:
          match: ${match}
          exclude: ${exclude}
          content: ${content}
          min_size: ${min_size}
          max_size: ${max_size}
        private: ${private}
        existing: ${existing}
        every: ${every}
        stop_at_end: ${stop_at_end}
    operators:
      - block:
          lists: ${blocklists}
          abuse: ${block_abuse}
    sinks:
      - http:
          url: ${url}
          headers: ${headers}
          body: ${body}
