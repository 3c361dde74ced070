tests:
  - name: stores users and friendships in the order of the topic
    input:
      friends:
        - { type: user, name: Otter, level: 0 }
        - { type: friendship, user: Otter, friend: Heron }
        - { type: user, name: Heron, level: 1, path: [Otter, Heron], status: queued }
    expect:
      friends:
        - { name: Otter, status: fetched }
        - { user: Otter, friend: Heron }
        - { name: Heron, path: [Otter, Heron], status: queued }
