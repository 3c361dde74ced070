description: Crawls friend lists as the friends pipeline does, into a Kafka topic for split-friends-store.

params:
  brokers: [localhost:9092]
  topic: friends
  partitions: 12 # of a new topic
  url: # a user's friend list, such as https://example.com/{user}/friends or https://{user}.example.com/friends
  root: # the user at level 0
  page: # CSS selector that matches only on a real profile
  friend: # CSS selector of each friend's link
  next: # CSS selector of the link to the list's next page
  name_from: text # or url: where in the link a friend's name is
  link: # with name_from=url, what links to users look like if they don't start as url does: /profile?id={user}
  case_sensitive: false # whether Ann and ann are two users
  site: # the site's name in the tables; default: its host
  max_level: # users at this level are found, but not fetched; default: no limit
  delay: 4s # quiet time between requests; 0 for none
  concurrency: 1 # requests under way at once
  headers: # lines of "Name: value", sent to this site alone
  cookies: # "a=1; b=2", sent to this site alone
  timeout: 20s # for one request
  retries: 3 # after a time-out, a broken connection, 429 or 5xx
  max_page_size: 8MiB # a user with a larger page has failed
  max_redirects: 10 # for one page
  max_pages: 1000 # of one user's list
  refetch: [failed] # which users a later run tries again: failed, missing, forbidden
  max_age: # fetch pages again that were read longer ago, such as 30d; default: never
  warc: # WARC files to crawl in place of the site

streams:
  graph:
    source:
      friends:
        url: ${url}
        root: ${root}
        page: ${page}
        friend: ${friend}
        next: ${next}
        name_from: ${name_from}
        link: ${link}
        case_sensitive: ${case_sensitive}
        site: ${site}
        max_level: ${max_level}
        delay: ${delay}
        concurrency: ${concurrency}
        headers: ${headers}
        cookies: ${cookies}
        timeout: ${timeout}
        retries: ${retries}
        max_page_size: ${max_page_size}
        max_redirects: ${max_redirects}
        max_pages: ${max_pages}
        refetch: ${refetch}
        max_age: ${max_age}
        warc: ${warc}
    sinks:
      - kafka:
          brokers: ${brokers}
          topic: ${topic}
          create:
            partitions: ${partitions}
