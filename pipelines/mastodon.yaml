description: Crawls who follows whom through a Mastodon server's public API. See `weir path`.

params:
  server: # such as https://mastodon.social
  root: # an account, such as ann or ann@other.example
  max_level: 2 # users at this level are found, but not fetched
  delay: 1s # a server allows 300 requests in 5 minutes by default
  headers: # "Authorization: Bearer TOKEN", for a server that asks for one
  site: # the site's name in the tables; default: the server's host
  max_outage: 1d # how long to wait for a site that has stopped answering
  accept_losses: false # go on even if many lists have gone, as they do when a token has expired
  refetch: [failed] # which users a later run tries again: failed, partial, missing, forbidden
  max_age: # fetch pages again that were read longer ago, such as 30d; default: never
  warc: # WARC files to crawl in place of the server

streams:
  graph:
    source:
      friends:
        format: json
        # Lists are asked for by id, so ids are the names. Further pages come in the Link header.
        url: ${server}/api/v1/accounts/{user}/following?limit=80
        lookup: ${server}/api/v1/accounts/lookup?acct={user}
        root: ${root}
        friend: $[*]
        name_from: $.id
        # A hidden list and a suspended account's are served as empty ones. Only the account's entry tells them apart,
        # and before Mastodon 4.3 only its count does for a hidden list.
        friend_private: $['hide_collections', 'suspended']
        count_field: following
        # Of an account on another server, this one knows only the follows that concern its own accounts.
        friend_partial: $[?@ == $.acct && search(@, '@')]
        friend_fields:
          handle: $.acct
          name: $.acct
          display_name: $.display_name
          url: $.url
          created_at: $.created_at
          followers: $.followers_count
          following: $.following_count
          bot: $.bot
        max_level: ${max_level}
        delay: ${delay}
        # Further pages have a limit of their own, 300 in 15 minutes.
        next_delay_factor: 3
        headers: ${headers}
        site: ${site}
        max_outage: ${max_outage}
        accept_losses: ${accept_losses}
        refetch: ${refetch}
        max_age: ${max_age}
        warc: ${warc}
    sinks:
      - clickhouse
