description: Crawls a site's friend lists from one user, and stores everyone's level and path. See `weir path`.

params:
  url: # a user's friend list, such as https://example.com/{user}/friends or https://{user}.example.com/friends
  root: # the user at level 0
  lookup: # for a JSON API that takes ids: a URL with {user} that gives the root's entry
  format: html # or json, whose selectors are JSONPath
  page: # selector that matches only on a real profile
  private: # selector that matches where the list is hidden
  friend: # selector of each friend's link or entry
  next: # selector of the link to the list's next page; default in JSON: the Link header
  cursor: # a query parameter that takes what next selects
  script: # CSS selector of a <script> that has the list as JSON; the other selectors are then JSONPath
  name_from: text # or url, an attribute such as @data-id, or a JSONPath: where in an entry the friend's name is
  link: # with name_from=url, what links to users look like if they don't start as url does: /profile?id={user}
  profile: # a user's address, with {user}; default: link, or url
  fields: # lines of "name: selector", read from the user's first page
  friend_fields: # the same, read within each entry of a list
  friend_private: # selector that matches within an entry if that friend's list is hidden
  friend_partial: # the same, if the site has only a part of that friend's list
  count_field: # the field that states the length of a user's list
  encoding: # charset of the pages that state none; default: UTF-8
  case_sensitive: # whether Ann and ann are two users; default: in JSON they are
  site: # the site's name in the tables; default: its host
  max_level: # users at this level are found, but not fetched; default: no limit
  delay: 4s # quiet time between requests; 0 for none
  next_delay_factor: 1 # a list's further pages wait this many times the delay
  concurrency: 1 # requests under way at once
  headers: # lines of "Name: value", sent to this site alone
  cookies: # "a=1; b=2", sent to this site alone
  timeout: 20s # for one request
  retries: 3 # after a time-out, a broken connection, 429 or 5xx
  max_page_size: 8MiB # a user with a larger page has failed
  max_redirects: 10 # for one page
  max_pages: 1000 # of one user's list
  missing_statuses: [404, 410] # with which the site says that it has no such user
  max_outage: 1d # how long to wait for a site that has stopped answering
  accept_losses: false # go on even if many lists have gone, as they do when a login has expired
  refetch: [failed] # which users a later run tries again: failed, partial, missing, forbidden
  max_age: # fetch pages again that were read longer ago, such as 30d; default: never
  warc: # WARC files to crawl in place of the site

streams:
  graph:
    source:
      friends:
        url: ${url}
        root: ${root}
        lookup: ${lookup}
        format: ${format}
        page: ${page}
        private: ${private}
        friend: ${friend}
        next: ${next}
        cursor: ${cursor}
        script: ${script}
        name_from: ${name_from}
        link: ${link}
        profile: ${profile}
        fields: ${fields}
        friend_fields: ${friend_fields}
        friend_private: ${friend_private}
        friend_partial: ${friend_partial}
        count_field: ${count_field}
        encoding: ${encoding}
        case_sensitive: ${case_sensitive}
        site: ${site}
        max_level: ${max_level}
        delay: ${delay}
        next_delay_factor: ${next_delay_factor}
        concurrency: ${concurrency}
        headers: ${headers}
        cookies: ${cookies}
        timeout: ${timeout}
        retries: ${retries}
        max_page_size: ${max_page_size}
        max_redirects: ${max_redirects}
        max_pages: ${max_pages}
        missing_statuses: ${missing_statuses}
        max_outage: ${max_outage}
        accept_losses: ${accept_losses}
        refetch: ${refetch}
        max_age: ${max_age}
        warc: ${warc}
    sinks:
      - clickhouse
