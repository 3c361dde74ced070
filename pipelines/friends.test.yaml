tests:
  - name: passes users and friendships on in the order of the crawl
    params: { url: 'http://localhost/{user}/friends', root: Otter, page: main, friend: li a }
    input:
      graph:
        - { type: user, name: Otter, level: 0 }
        - { type: friendship, user: Otter, friend: Heron }
        - { type: user, name: Heron, level: 1, path: [Otter, Heron], status: queued }
    expect:
      graph:
        - { name: Otter, status: fetched }
        - { user: Otter, friend: Heron }
        - { name: Heron, path: [Otter, Heron], status: queued }
