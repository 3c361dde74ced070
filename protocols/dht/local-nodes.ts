import type { Socket } from 'node:dgram';
import { familyOf, type Endpoint, type Family } from '../endpoint.js';
import { hostKey, type Contact } from './contact.js';
import { compareDistance, fingerprintOf, neighbourId, spreadIds } from './node-id.js';
import { RoutingTable, standingOf, type Entry } from './routing-table.js';
import { secureIds } from './secure-id.js';

export type IdStrategy = 'spread' | 'neighbour';

export interface LocalNode {
  readonly socket: Socket;
  readonly endpoint: Endpoint;
  readonly family: Family;
  /** Its position among the nodes of its family. */
  readonly index: number;
  /** Holds the node's ID too. */
  table: RoutingTable;
}

/** What the next start needs of the nodes. */
export interface NodeMemory {
  ids: Record<Family, Buffer[]>;
  contacts: Contact[];
}

/** Our nodes. Each has its own table, and what one learns about a contact, all learn. */
export class LocalNodes {
  readonly all: LocalNode[] = [];
  readonly families: Family[];
  /** The others then ask nothing and get no upkeep, but still answer. */
  onlyFirstIsActive = false;
  private readonly byFamily: Record<Family, LocalNode[]> = { 4: [], 6: [] };
  private readonly fingerprints = new Set<number>();

  constructor(
    sockets: readonly Socket[],
    readonly strategy: IdStrategy,
    memory?: NodeMemory,
  ) {
    this.families = [...new Set(sockets.map((socket) => familyOf(socket.address().address)))];
    const fresh = spreadIds(sockets.length / this.families.length);
    for (const socket of sockets) {
      const { address, port } = socket.address();
      const family = familyOf(address);
      const index = this.byFamily[family].length;
      const id = (memory?.ids[family].length === fresh.length ? memory.ids[family] : fresh)[index] as Buffer;
      const node = { socket, endpoint: { address, port }, family, index, table: new RoutingTable(id) };
      this.all.push(node);
      this.byFamily[family].push(node);
      this.fingerprints.add(fingerprintOf(id));
    }
    for (const contact of memory?.contacts ?? []) this.add(contact, 0);
  }

  of(family: Family): readonly LocalNode[] {
    return this.byFamily[family];
  }

  active(family: Family): readonly LocalNode[] {
    return this.onlyFirstIsActive ? this.byFamily[family].slice(0, 1) : this.byFamily[family];
  }

  isOurs(id: Buffer): boolean {
    return this.fingerprints.has(fingerprintOf(id));
  }

  nearest(family: Family, id: Buffer): LocalNode {
    return this.active(family).reduce((a, b) => (compareDistance(id, a.table.id, b.table.id) <= 0 ? a : b));
  }

  /** The ID that `node` shows to the node with the ID `other`. */
  idShownTo(node: LocalNode, other: Buffer | undefined): Buffer {
    return this.strategy === 'neighbour' && other ? neighbourId(node.table.id, other) : node.table.id;
  }

  add(contact: Contact, seenAt: number): void {
    const host = hostKey(contact);
    for (const { table } of this.of(familyOf(contact.address))) table.add(contact, seenAt, host);
  }

  fail(endpoint: Endpoint): void {
    const host = hostKey(endpoint);
    for (const { table } of this.of(familyOf(endpoint.address))) table.fail(endpoint, host);
  }

  /** Every contact once, whichever tables hold it. */
  contacts(): Entry[] {
    return [...new Map(this.all.flatMap(({ table }) => table.entries().map((entry) => [entry.host, entry]))).values()];
  }

  hasGoodContact(family: Family, now: number): boolean {
    return this.of(family).some(({ table }) => table.closest(table.id, now).length > 0);
  }

  /** Makes the IDs valid for our public address (BEP 42), as far as it allows. True if any has changed. */
  secureFor(address: string): boolean {
    const nodes = this.of(familyOf(address));
    const ids = secureIds(
      nodes.map(({ table }) => table.id),
      address,
    );
    const entries = nodes.flatMap(({ table }) => table.entries());
    const moved = nodes.filter(({ table, index }) => ids[index] !== table.id);
    for (const node of moved) {
      node.table = new RoutingTable(ids[node.index] as Buffer);
      for (const entry of entries) if (entry.failures === 0) node.table.add(entry, entry.seenAt, entry.host);
    }
    return moved.length > 0;
  }

  memory(now: number): NodeMemory {
    const idsOf = (family: Family): Buffer[] => this.of(family).map(({ table }) => table.id);
    const contacts = this.contacts();
    const alive = contacts.filter((entry) => standingOf(entry, now) !== 'bad');
    // When all look dead, the fault is more likely ours.
    return { ids: { 4: idsOf(4), 6: idsOf(6) }, contacts: alive.length > 0 ? alive : contacts };
  }
}
