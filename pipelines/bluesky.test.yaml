tests:
  - name: passes users with their fields and friendships on in the order of the crawl
    params: { root: ann.example }
    input:
      graph:
        - { type: user, name: Otter, level: 0, fields: { name: Ann } }
        - { type: friendship, user: Otter, friend: Heron }
    expect:
      graph:
        - { name: Otter, fields: { name: Ann } }
        - { user: Otter, friend: Heron }
