import { lookup } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { EnvHttpProxyAgent, type Dispatcher } from 'undici';
import { UsageError } from '../../base/errors.js';

/** Names under `localhost` are loopback (RFC 6761), which many system resolvers don't know. */
const lookUpHost: LookupFunction = (host, options, done) =>
  lookup(host.endsWith('.localhost') ? 'localhost' : host, options, done);

/**
 * Kept-alive connections, through the proxy that the environment names unless `no_proxy` exempts the host. Only
 * connecting has a time limit. Throws a `UsageError` for a proxy that can't be used, and never goes around it.
 */
export function openDispatcher(connectTimeout: number, maxResponseSize?: number): Dispatcher {
  return new EnvHttpProxyAgent({
    httpProxy: proxyIn('http_proxy') ?? proxyIn('all_proxy') ?? '',
    httpsProxy: proxyIn('https_proxy') ?? proxyIn('all_proxy') ?? '',
    // Many proxies open tunnels to port 443 alone.
    proxyTunnel: false,
    connect: { lookup: lookUpHost, timeout: connectTimeout },
    headersTimeout: 0,
    bodyTimeout: 0,
    maxResponseSize,
  });
}

/** The message never quotes the value, which may hold a password. */
function proxyIn(variable: string): string | undefined {
  const name = process.env[variable]?.trim() ? variable : variable.toUpperCase();
  const value = process.env[name]?.trim();
  if (!value) return undefined;
  // undici leaves host names to a SOCKS proxy in any case, which is all that the "h" asks for.
  const url = URL.parse(value.includes('://') ? value.replace(/^socks5h:/i, 'socks5:') : `http://${value}`);
  if (url && /^(https?|socks5):$/.test(url.protocol)) return url.href;
  throw new UsageError(`${name}: expected a proxy such as http://host:3128 or socks5://host:1080`);
}
