tests:
  - name: passes each match on to the web hook
    params: { search: harbour, url: 'http://127.0.0.1/hook' }
    input:
      matches:
        - { type: row, fields: { name: Harbour Lights } }
    expect:
      matches:
        - { name: Harbour Lights }
