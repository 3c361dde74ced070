import { isIP } from 'node:net';
import { z } from 'zod';
import { SAFE_PACKETS_PER_ADDRESS } from '../protocols/dht/budget.js';
import { parseEndpoint } from '../protocols/endpoint.js';

export const PUBLIC_ROUTERS = ['dht.libtorrent.org:25401', 'dht.transmissionbt.com:6881', 'router.bt.ouinet.work:6881'];

/** How a component reaches the DHT. Where a pipeline has a `dht` source, that source's values hold for all. */
export const networkOptions = {
  bootstrap: z
    .array(z.string().refine(parseEndpoint, 'expected host:port, such as 192.0.2.1:6881 or [2001:db8::1]:6881'))
    .max(256)
    .default(PUBLIC_ROUTERS)
    .describe('Nodes to join the DHT through, as host:port. Empty means only listen'),
  host: z
    .string()
    .refine(isIP, 'expected an IP address of this machine, such as 0.0.0.0 or ::')
    .optional()
    .describe('Local address to listen on and connect from. Default: all of them, IPv4 and IPv6'),
  allow_private: z.boolean().default(false).describe('Contact loopback and private addresses too'),
  flows: z
    .int()
    .min(100)
    .max(1_000_000)
    .default(4000)
    .describe("The most entries to hold in a router's table at once. The work grows to fill them"),
  router: z
    .enum(['auto', 'linux', 'openwrt'])
    .default('auto')
    .describe(
      "Whose time-outs `flows` is counted by. auto: OpenWrt's longer ones, unless this machine has the public IPv4 address itself",
    ),
  packets_per_second: z
    .int()
    .min(0)
    .optional()
    .describe('DHT packets sent a second, by all nodes. 0 for no limit. Default: an eighth of `flows`, at least 500'),
  destinations_per_second: z
    .int()
    .min(0)
    .default(0)
    .describe('New addresses contacted a second, by DHT and peer connections. 0 for no limit but `flows`'),
};

/** What only the `dht` source decides. */
export const nodeOptions = {
  port: z.int().min(0).max(65535).default(6881).describe('UDP port of the first node; the others follow. 0 for any'),
  nodes: z.int().min(1).max(256).default(8).describe('Nodes to run, each with its own port, ID and routing table'),
  ids: z
    .enum(['spread', 'neighbour'])
    .default('spread')
    .describe(
      'spread: fixed IDs across the key space. neighbour: each node sees an ID close to its own, which BEP 51 discourages',
    ),
  read_only: z.boolean().default(false).describe('Ask but never answer (BEP 43). Only samples are seen then'),
  samples_per_second: z
    .number()
    .min(0)
    .max(10_000)
    .optional()
    .describe(
      'Nodes asked for a sample of their hashes (BEP 51) a second, while resolve keeps up. 0 for none. Default: what `flows` allows, or 10 without resolve',
    ),
  packets_per_address: z
    .int()
    .min(0)
    .default(SAFE_PACKETS_PER_ADDRESS)
    .describe('Packets sent to one address within 10 s, answers included. libtorrent bans at 50. 0 for no limit'),
};

export type NetworkOptions = z.output<z.ZodObject<typeof networkOptions>>;
export type NodeOptions = z.output<z.ZodObject<typeof nodeOptions>>;
