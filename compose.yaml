# Crawls the public DHT, and serves the web page on this machine. Settings go in .env; docs/containers.md lists them.
services:
  weir:
    build: .
    image: weir
    env_file:
      - path: .env
        required: false
    environment:
      WEIR_TOKEN: ${WEIR_TOKEN:?put a secret in .env with - echo WEIR_TOKEN=$$(openssl rand -hex 16) >> .env}
      WEIR_SET_DHT_MAX_SIZE: ${WEIR_SET_DHT_MAX_SIZE:-50GB}
      # A run that stopped at the cap would be restarted for ever.
      WEIR_SET_DHT_WHEN_FULL: ${WEIR_SET_DHT_WHEN_FULL:-pause}
    ports:
      - ${WEIR_WEB_ADDRESS:-127.0.0.1:9347}:9347
      - 6881-6888:6881-6888/udp
    volumes:
      - data:/data
    mem_limit: ${WEIR_MEMORY:-2g}
    restart: unless-stopped
    # Weir writes what it holds within 10 s of SIGTERM.
    stop_grace_period: 20s
    init: true
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    ulimits:
      nofile: 65536
    logging:
      driver: local

volumes:
  data:
