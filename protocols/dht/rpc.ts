import { randomInt } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../../base/clock.js';
import { familyOf, formatEndpoint, isContactable, otherFamily, type Endpoint, type Family } from '../endpoint.js';
import type { Failure, Reply } from '../krpc.js';
import type { Budget, Purpose } from './budget.js';
import { contactsIn, type Addressee, type Contact } from './contact.js';
import type { Flow } from './flow-table.js';
import type { Health } from './health.js';
import { Liars } from './liars.js';
import type { LocalNode, LocalNodes } from './local-nodes.js';
import { encodeQuery, type Asker, type Question } from './packets.js';
import type { Wire } from './wire.js';

export const QUERY_TIMEOUT_MS = 3000;
const TRANSACTION_BYTES = 4;
const REMEMBERED_IDS = 50_000;

export interface RpcParts {
  nodes: LocalNodes;
  budget: Budget;
  health: Health;
  wire: Wire;
  clock: Clock;
  allowPrivate: boolean;
  readOnly: boolean;
}

/** A reply, with its sender and those of the nodes it names that may be contacted. */
export interface Answered {
  reply: Reply;
  sender: Contact;
  contacts: Contact[];
}

/** `refused` is an error message or a liar's reply, `silent` a time-out, and `unsent` means that no packet left. */
export type Outcome = Answered | 'refused' | 'silent' | 'unsent';

export interface Errand {
  purpose: Purpose;
  /** Ends the wait for the budget, not that for a reply. */
  signal: AbortSignal;
  /** The node to ask from, in place of the one nearest to the addressee. */
  via?: LocalNode | undefined;
  onSent?(): void;
}

interface Pending {
  question: Question;
  to: Endpoint;
  settle(outcome: Outcome): void;
}

/** Sends our queries within the budget, and matches the replies. */
export class Rpc {
  /** Is told of every reply, whoever asked for it. */
  onAnswered: (answered: Answered) => void = () => undefined;
  readonly liars = new Liars();
  private readonly pending = new Map<number, Pending>();
  /** In hex. A sighting names the node that gave a sample by its endpoint alone. */
  private readonly ids = new LRUCache<string, string>({ max: REMEMBERED_IDS });
  private isClosed = false;

  constructor(private readonly parts: RpcParts) {}

  mayAsk(to: Addressee): boolean {
    const { nodes, health, allowPrivate } = this.parts;
    const family = familyOf(to.address);
    if (nodes.of(family).length === 0 || health.pauseOf(family)) return false;
    return isContactable(to, allowPrivate) && !(to.id && nodes.isOurs(to.id)) && !this.liars.has(to);
  }

  /** Remote routing tables keep one entry for each address, so this asks from our node with the closest ID. */
  async ask(to: Addressee, question: Question, errand: Errand): Promise<Outcome> {
    const { nodes, budget, readOnly } = this.parts;
    const remembered = this.ids.get(formatEndpoint(to));
    const id = remembered === undefined ? to.id : Buffer.from(remembered, 'hex');
    if (!this.mayAsk(to)) return 'unsent';
    const family = familyOf(to.address);
    const node = errand.via ?? nodes.nearest(family, id ?? question.target ?? Buffer.alloc(0));
    const flow = await budget.awaitQuery(node.endpoint.port, to, errand.purpose, errand.signal);
    if (!flow || errand.signal.aborted || this.isClosed || !this.mayAsk(to)) return 'unsent';
    const asker = {
      id: nodes.idShownTo(node, id),
      // A stranger must not note an ID that will change once we know its own.
      readOnly: readOnly || (nodes.strategy === 'neighbour' && !id),
      wantsBoth: this.needsContacts(otherFamily(family)),
    };
    errand.onSent?.();
    return this.send(node, to, flow, question, asker);
  }

  /** Whether the message answers one of our queries. */
  expects({ transaction }: Reply | Failure, from: Endpoint): boolean {
    return (
      transaction.length === TRANSACTION_BYTES &&
      this.pending.get(transaction.readUInt32BE())?.to.address === from.address
    );
  }

  /** For a message that `expects` has passed. */
  receive(message: Reply | Failure): void {
    const { nodes, clock } = this.parts;
    const pending = this.pending.get(message.transaction.readUInt32BE());
    if (!pending) return;
    if (message.type === 'error' || !message.id || nodes.isOurs(message.id)) return pending.settle('refused');
    const sender = { id: message.id, address: pending.to.address, port: pending.to.port };
    const answered = {
      reply: message,
      sender,
      contacts: contactsIn(message).filter((contact) => this.mayAsk(contact)),
    };
    const { method, target } = pending.question;
    if (method === 'sample_infohashes' && target) this.liars.judgeContacts(sender, target, answered.contacts);
    if (this.liars.has(sender)) return pending.settle('refused');
    nodes.add(sender, clock.now());
    this.ids.set(formatEndpoint(sender), sender.id.toString('hex'));
    pending.settle(answered);
    this.onAnswered(answered);
  }

  close(): void {
    this.isClosed = true;
    for (const pending of this.pending.values()) pending.settle('unsent');
  }

  private needsContacts(family: Family): boolean {
    const { nodes, health, clock } = this.parts;
    return nodes.of(family).length > 0 && !health.pauseOf(family) && !nodes.hasGoodContact(family, clock.now());
  }

  private send(node: LocalNode, to: Endpoint, flow: Flow, question: Question, asker: Asker): Promise<Outcome> {
    const { method } = question;
    const { nodes, budget, health, wire, clock } = this.parts;
    let key = randomInt(2 ** 32);
    while (this.pending.has(key)) key = randomInt(2 ** 32);
    const transaction = Buffer.allocUnsafe(TRANSACTION_BYTES);
    transaction.writeUInt32BE(key);
    const packet = encodeQuery(transaction, question, asker);
    return new Promise((resolve) => {
      const settle = (outcome: Outcome): void => {
        if (!this.pending.delete(key)) return;
        cancel();
        if (outcome !== 'unsent' && outcome !== 'silent') flow.used(clock.now(), true);
        if (outcome !== 'unsent') health.noteOutcome(node.family, outcome !== 'silent');
        // Some good nodes ignore a method that they don't know.
        if (outcome === 'silent' && method !== 'sample_infohashes') nodes.fail(to);
        resolve(outcome);
      };
      const cancel = clock.after(QUERY_TIMEOUT_MS, () => settle('silent'));
      this.pending.set(key, { question, to, settle });
      health.noteQuery(to.address);
      wire.sent(packet, 'query', method, node.endpoint, to);
      node.socket.send(packet, to.port, to.address, (error: NodeJS.ErrnoException | null) => {
        health.noteSend(node.family, error);
        if (health.families[node.family].isRefused) budget.backOff(node.family);
        if (error) settle('unsent');
      });
    });
  }
}
