description: Crawls who follows whom through Bluesky's public API. See `weir path`.

params:
  root: # a handle, such as ann.bsky.social, or a DID
  max_level: 2 # users at this level are found, but not fetched
  api: https://public.api.bsky.app
  delay: 1s # quiet time between requests
  site: bsky.app # the site's name in the tables
  max_outage: 1d # how long to wait for a site that has stopped answering
  accept_losses: false # go on even if many lists have gone
  refetch: [failed] # which users a later run tries again: failed, partial, missing, forbidden
  max_age: # fetch pages again that were read longer ago, such as 30d; default: never
  warc: # WARC files to crawl in place of the API

streams:
  graph:
    source:
      friends:
        format: json
        url: ${api}/xrpc/app.bsky.graph.getFollows?actor={user}&limit=100
        lookup: ${api}/xrpc/app.bsky.actor.getProfile?actor={user}
        profile: https://bsky.app/profile/{user}
        root: ${root}
        page: $.subject
        friend: $.follows[*]
        next: $.cursor
        cursor: cursor
        # A handle can change, and pass to someone else.
        name_from: $.did
        # This label asks not to be shown to visitors who aren't logged in, so those lists are left unread.
        friend_private: $.labels[?@.val == '!no-unauthenticated']
        friend_fields:
          # All accounts whose handle can't be verified share "handle.invalid".
          handle: $[?@ == $.handle && @ != 'handle.invalid']
          name: $.displayName
          did: $.did
          created_at: $.createdAt
        # The API's answer for an account that is unknown, deactivated or suspended.
        missing_statuses: [400]
        max_level: ${max_level}
        delay: ${delay}
        site: ${site}
        max_outage: ${max_outage}
        accept_losses: ${accept_losses}
        refetch: ${refetch}
        max_age: ${max_age}
        warc: ${warc}
    sinks:
      - clickhouse
