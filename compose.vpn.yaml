# Added to compose.yaml, it sends all of Weir's traffic through Gluetun, whose settings go in vpn.env.
services:
  vpn:
    image: qmcgaw/gluetun:v3
    env_file: vpn.env
    cap_add: [NET_ADMIN]
    devices: ['/dev/net/tun:/dev/net/tun']
    ports:
      - ${WEIR_WEB_ADDRESS:-127.0.0.1:9347}:9347
    restart: unless-stopped

  weir:
    network_mode: service:vpn
    ports: !reset []
    depends_on:
      vpn:
        condition: service_healthy
        restart: true
