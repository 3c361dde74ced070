"""Resolves magnet links with libtorrent, and prints each torrent's hash and name.

usage: client.py LINKS_FILE BOOTSTRAP_HOST:PORT
"""
import json
import os
import sys
import tempfile
from pathlib import Path

import libtorrent as lt  # type: ignore[import]

AT_ONCE = 200  # as in Weir
SETTINGS = {
    "listen_interfaces": "127.2.0.1:0", "outgoing_interfaces": "127.2.0.1", "dht_bootstrap_nodes": "",
    "enable_lsd": False, "enable_upnp": False, "enable_natpmp": False, "enable_ip_notifier": False,
    "alert_mask": lt.alert_category.status, "alert_queue_size": 100_000,
    "dht_block_ratelimit": 100_000, "dht_upload_rate_limit": 10_000_000,
    "connection_speed": 10_000, "connections_limit": 1000,
    # Plain TCP is libtorrent's cheapest way, and the one that Weir takes to these peers.
    "enable_outgoing_utp": False, "out_enc_policy": int(lt.enc_policy.disabled),
}


def add(client: lt.session, link: str, folder: str) -> None:
    params = lt.parse_magnet_uri(link)
    params.save_path = folder
    params.flags = lt.torrent_flags.upload_mode | lt.torrent_flags.default_dont_download
    client.add_torrent(params).force_dht_announce()


def main() -> None:
    links = Path(sys.argv[1]).read_text().split()
    host, port = sys.argv[2].split(":")
    client = lt.session(SETTINGS)
    client.add_dht_node((host, int(port)))
    while links and client.status().dht_nodes == 0:
        client.wait_for_alert(100)
        client.pop_alerts()
    at_work = 0
    with tempfile.TemporaryDirectory() as folder:
        while links or at_work:
            while links and at_work < AT_ONCE:
                add(client, links.pop(), folder)
                at_work += 1
            if not client.wait_for_alert(60_000):
                sys.exit(f"{at_work} links were never resolved")
            for alert in client.pop_alerts():
                if isinstance(alert, lt.metadata_received_alert):
                    info = alert.handle.torrent_file()
                    print(json.dumps({"infohash": str(info.info_hashes().v1), "name": info.name()}))
                    client.remove_torrent(alert.handle)
                    at_work -= 1
    sys.stdout.flush()
    os._exit(0)  # An orderly end would only add to its CPU time.


main()
