/** An IPv4 or IPv6 address as Node's sockets print it, and a port. */
export interface Endpoint {
  address: string;
  port: number;
}
