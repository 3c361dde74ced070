import { isIP } from 'node:net';
import { z } from 'zod';
import { parseEndpoint } from '../protocols/endpoint.js';

export const PUBLIC_ROUTERS = ['dht.libtorrent.org:25401', 'dht.transmissionbt.com:6881', 'router.bittorrent.com:6881'];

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
    .describe('Local address to listen on. Default: all of them, IPv4 and IPv6'),
  allow_private: z.boolean().default(false).describe('Contact loopback and private addresses too'),
  packets_per_second: z.int().min(0).default(500).describe('DHT packets sent a second, by all nodes. 0 for no limit'),
  destinations_per_second: z
    .int()
    .min(0)
    .default(50)
    .describe(
      "New addresses contacted a second, by DHT and peer connections. Each takes a place in a router's table. 0 for no limit",
    ),
};

export type NetworkOptions = z.output<z.ZodObject<typeof networkOptions>>;
