import type { Socket } from 'node:dgram';
import { setMaxListeners } from 'node:events';
import type { Clock } from '../../base/clock.js';
import { familyOf, isContactable, type Endpoint } from '../endpoint.js';
import { parseMessage, type Query } from '../krpc.js';
import { readUtpPacket } from '../peer/utp-packet.js';
import { Announcers } from './announcers.js';
import type { Budget } from './budget.js';
import { Embargoes } from './embargoes.js';
import { Health } from './health.js';
import { LocalNodes, type IdStrategy, type LocalNode, type NodeMemory } from './local-nodes.js';
import { Navigator } from './navigator.js';
import { MAX_TRANSACTION_BYTES } from './packets.js';
import type { PeerStore } from './peer-store.js';
import { PublicAddress } from './public-address.js';
import { announcedBy, Responder } from './responder.js';
import { Routers } from './routers.js';
import { Rpc, type Answered } from './rpc.js';
import { Sampler } from './sampler.js';
import { Upkeep } from './upkeep.js';
import type { Wire } from './wire.js';

/** Answers that may wait in a socket whose link is slower than the askers. */
const MAX_UNSENT = 1000;

/** What is worth keeping for the next start. */
export interface Memory extends NodeMemory {
  /** How many of our entries in the router end in each second after `at`. */
  flows?: { at: number; expiries: number[] } | undefined;
}

export interface DhtSettings {
  bootstrap: readonly Endpoint[];
  ids: IdStrategy;
  allowPrivate: boolean;
  /** BEP 43: ask, but answer nobody. */
  readOnly: boolean;
  /** The most nodes to ask for samples. Without it, none is asked. */
  samplesPerSecond: (() => number) | undefined;
  memory?: Memory | undefined;
  /** The sampling intervals that still hold from earlier runs. */
  embargoes?: Embargoes | undefined;
  budget: Budget;
  wire: Wire;
  clock: Clock;
  /** How full the queue that samples end in is, from 0 to 1. */
  backlog(): number;
}

/** Our DHT nodes at work, one on each of the sockets: hands each datagram to the part that it is for. */
export class Dht {
  private readonly closing = new AbortController();
  readonly closed: AbortSignal = this.closing.signal;
  readonly publicAddress = new PublicAddress();
  readonly announcers = new Announcers();
  readonly clock: Clock;
  readonly nodes: LocalNodes;
  readonly health: Health;
  readonly routers: Routers;
  readonly rpc: Rpc;
  readonly navigator: Navigator;
  readonly peers: PeerStore;
  readonly sampler: Sampler | undefined;
  private readonly responder: Responder;
  private readonly upkeep: Upkeep;
  private isClosed = false;

  constructor(
    sockets: readonly Socket[],
    readonly settings: DhtSettings,
  ) {
    const { budget, wire, clock, allowPrivate, readOnly, samplesPerSecond: perSecond } = settings;
    setMaxListeners(0, this.closed);
    this.clock = clock;
    if (settings.memory?.flows) budget.inheritFlows(settings.memory.flows.expiries, settings.memory.flows.at);
    const nodes = (this.nodes = new LocalNodes(sockets, settings.ids, settings.memory));
    const health = (this.health = new Health(clock));
    const rpc = (this.rpc = new Rpc({ nodes, budget, health, wire, clock, allowPrivate, readOnly }));
    this.routers = new Routers(settings.bootstrap, nodes.families, allowPrivate, clock);
    this.navigator = new Navigator(nodes, this.routers, rpc, clock, this.closed);
    this.responder = new Responder(nodes);
    this.peers = this.responder.peers;
    this.upkeep = new Upkeep({ nodes, navigator: this.navigator, rpc, budget, health, clock, readOnly });
    if (perSecond) {
      const backlog = (): number => settings.backlog();
      const { embargoes = new Embargoes() } = settings;
      this.sampler = new Sampler({ rpc, clock, embargoes, perSecond, backlog, knownContacts: () => nodes.contacts() });
    }
    rpc.onAnswered = (answered) => this.learnFrom(answered);
    for (const node of nodes.all) node.socket.on('message', (datagram, from) => this.receive(node, datagram, from));
  }

  /** Keeps the nodes in the network until `close`. */
  async run(): Promise<void> {
    await Promise.all([this.upkeep.run(this.closed), this.sampler?.run(this.closed)]);
  }

  memory(): Memory {
    const at = this.clock.now();
    return { ...this.nodes.memory(at), flows: { at, expiries: this.settings.budget.flowExpiries() } };
  }

  mayContact(peer: Endpoint): boolean {
    // Where only DHT replies are missing, a peer may still take TCP.
    const canSend = this.health.pauseOf(familyOf(peer.address)) !== 'cannot send';
    return canSend && isContactable(peer, this.settings.allowPrivate);
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.closing.abort();
    this.rpc.close();
    for (const { socket } of this.nodes.all) socket.close();
  }

  private receive(node: LocalNode, datagram: Buffer, from: Endpoint): void {
    const { wire } = this.settings;
    const message = parseMessage(datagram);
    // uTP that shares the port has a listener of its own.
    if (!message) return readUtpPacket(datagram) ? undefined : wire.dropped('malformed');
    if (message.type === 'query') return this.serve(node, datagram, message, from);
    const isExpected = this.rpc.expects(message, from);
    wire.received(datagram, message, node.endpoint, from, isExpected ? 'valid' : 'ignored');
    if (isExpected) this.rpc.receive(message);
    else wire.dropped('late or unasked');
  }

  private serve(node: LocalNode, datagram: Buffer, query: Query, from: Endpoint): void {
    const { wire, budget } = this.settings;
    const now = this.clock.now();
    const refusal = this.responder.refusalOf(query, from, now);
    const isOwn = query.id !== undefined && this.nodes.isOurs(query.id);
    const isAnnounce = !refusal && query.method === 'announce_peer';
    if (isAnnounce)
      this.announcers.note(
        announcedBy(query, from),
        { socket: node.socket, localPort: node.endpoint.port, to: from },
        now,
      );
    wire.received(datagram, query, node.endpoint, from, refusal ? 'refused' : isOwn ? 'ignored' : 'valid');
    if (isOwn) return wire.dropped('own query');
    // Whoever was told of the query may have had enough, and closed the sockets.
    if (this.isClosed) return;
    const obstacle =
      this.obstacleTo(node, query, from) ?? budget.spendOnAnswer(node.endpoint.port, from, isAnnounce, now);
    if (obstacle) return wire.dropped(obstacle);
    const packet = refusal ? this.responder.refuse(query, refusal) : this.responder.answer(node, query, from, now);
    node.socket.send(packet, from.port, from.address);
    wire.sent(packet, refusal ? 'error' : 'reply', '', node.endpoint, from);
    this.health.noteAsker(from.address, now);
    if (!query.id || query.readOnly) return;
    node.table.touch(query.id, from, now);
    this.upkeep.consider({ id: query.id, address: from.address, port: from.port }, node);
  }

  private obstacleTo(node: LocalNode, query: Query, from: Endpoint): string | undefined {
    if (this.settings.readOnly) return 'read-only';
    if (query.transaction.length > MAX_TRANSACTION_BYTES) return 'malformed';
    if (!isContactable(from, this.settings.allowPrivate)) return 'private asker';
    return node.socket.getSendQueueCount() > MAX_UNSENT ? 'link full' : undefined;
  }

  private learnFrom({ reply, sender, contacts }: Answered): void {
    const address = this.publicAddress.vote(sender, reply.seenAs);
    if (address !== undefined) this.adopt(address);
    this.sampler?.offer(sender);
    for (const contact of contacts) {
      // Where IPv6 is routed but leads nowhere, its nodes would use up half of the samples.
      if (familyOf(contact.address) === familyOf(sender.address)) this.sampler?.offer(contact);
      this.upkeep.consider(contact);
    }
  }

  /** For when replies have newly agreed on our public address. */
  private adopt(address: string): void {
    const family = familyOf(address);
    if (family === 4) this.settings.budget.notePublicIpv4(address);
    if (this.settings.ids === 'spread' && this.nodes.secureFor(address)) this.upkeep.rejoin(family);
  }
}
