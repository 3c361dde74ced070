"""Writes sample/networks.mmdb, in the layout of MaxMind's files. Needs `pip install mmdb-writer`.

The countries and operators are invented, for the reserved addresses that the sample capture uses.
"""
from pathlib import Path

from mmdb_writer import MMDBWriter
from netaddr import IPSet

NETWORKS = [
    (["198.18.0.0/21", "2001:db8:a::/56"], "DE", "EU", "Bremen", 53.1, 64496, "Harbour Fibre"),
    (["198.18.8.0/21"], "JP", "AS", "Sendai", 38.3, 64497, "Paper Lantern Net"),
    (["198.19.0.0/16"], "BR", "SA", "Recife", -8.1, 64498, "Tidewater Cable"),
]

writer = MMDBWriter(ip_version=6, ipv4_compatible=True, database_type="Weir-Sample", description="Invented networks")
for ranges, country, continent, city, latitude, asn, operator in NETWORKS:
    record = {
        "country": {"iso_code": country},
        "continent": {"code": continent},
        "city": {"names": {"en": city}},
        "location": {"latitude": latitude},
        "autonomous_system_number": asn,
        "autonomous_system_organization": operator,
    }
    writer.insert_network(IPSet(ranges), record)
writer.to_db_file(str(Path(__file__).parent.parent / "sample" / "networks.mmdb"))
