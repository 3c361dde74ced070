import { networkInterfaces } from 'node:os';

/**
 * How long a router keeps a UDP entry after its last packet: for an exchange of datagrams, and for a conversation of
 * over 2 s. Most home routers run Linux, some with its defaults and some with OpenWrt's.
 */
export const UDP_TIMEOUTS = {
  linux: { exchangeMs: 30_000, conversationMs: 120_000 },
  openwrt: { exchangeMs: 60_000, conversationMs: 180_000 },
} as const;

/** The same in both: for an unanswered SYN, and for a connection that was reset. */
export const TCP_TIMEOUTS = { unansweredMs: 120_000, resetMs: 10_000 } as const;

export type RouterKind = keyof typeof UDP_TIMEOUTS;
export type RouterSetting = RouterKind | 'auto';

/**
 * A router can't be asked for its time-outs, so `auto` assumes the longer ones until it is clear that there is none.
 * Only the IPv4 address tells: behind a router that tracks every connection, a machine still has its own IPv6 address.
 */
export function routerKindFor(setting: RouterSetting, publicIpv4?: string): RouterKind {
  if (setting !== 'auto') return setting;
  const isOwn = ({ address }: { address: string }): boolean => address === publicIpv4;
  return publicIpv4 && Object.values(networkInterfaces()).some((own) => own?.some(isOwn)) ? 'linux' : 'openwrt';
}
