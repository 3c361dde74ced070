// One bittorrent-dht node on loopback. Arguments are the nodes to join through, as host:port.
import Client from 'bittorrent-dht';

const node = new Client({ bootstrap: process.argv.slice(2) });
node.listen(0, '127.0.0.1', () => console.log(`UDP port ${node.address().port}`));
