"""One libtorrent DHT node on loopback, without rate limits. Arguments are the nodes to join through, as host:port."""
import signal
import sys

import libtorrent as lt  # type: ignore[import]

node = lt.session({
    "listen_interfaces": "127.0.0.1:0", "dht_bootstrap_nodes": "", "alert_mask": 0,
    "enable_lsd": False, "enable_upnp": False, "enable_natpmp": False, "enable_ip_notifier": False,
    "dht_block_ratelimit": 100_000_000, "dht_upload_rate_limit": 700_000_000,
    # Buckets of 8, as the other sides have. By default its first holds 128.
    "dht_extended_routing_table": False,
})
print(f"UDP port {node.listen_port()}", flush=True)
for endpoint in sys.argv[1:]:
    host, port = endpoint.split(":")
    node.add_dht_node((host, int(port)))
signal.pause()
