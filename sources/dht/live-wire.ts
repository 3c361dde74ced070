import { increasingTime } from '../../base/clock.js';
import type { DhtMessage, Sighting } from '../../events/index.js';
import type { Outlet } from '../../engine/source.js';
import type { Stage } from '../../engine/stage.js';
import { CLIENT } from '../../protocols/dht/packets.js';
import type { Verdict, Wire } from '../../protocols/dht/wire.js';
import { familyOf, type Endpoint } from '../../protocols/endpoint.js';
import { parseMessage, type Message } from '../../protocols/krpc.js';
import type { RecordedPacket } from '../../services/recorder.js';
import type { AddressHashes, MessageMaker, SeenMessage } from '../../services/dht-events/message-maker.js';
import { peerOf } from '../../services/dht-events/peer-hash.js';
import { sightingsOf } from '../../services/dht-events/sightings-of.js';
import type { LiveTraffic } from '../../services/dht-events/traffic-counter.js';

export interface LiveWireParts {
  outlet: Pick<Outlet<Sighting | DhtMessage>, 'emit' | 'signal'>;
  stage: Stage;
  peerKey: string;
  traffic: LiveTraffic | undefined;
  messages: MessageMaker | undefined;
  record: ((packet: RecordedPacket) => void) | undefined;
}

/** Turns the nodes' packets into sightings, messages, traffic counts and a recording, which all agree on each packet's time. */
export class LiveWire implements Wire {
  /** No two packets share a time, so no two sightings share an identity. */
  private readonly nextTime: () => number;
  private hasEnded: boolean;

  constructor(private readonly parts: LiveWireParts) {
    this.nextTime = increasingTime(parts.stage.run.clock);
    this.hasEnded = parts.outlet.signal.aborted;
    parts.outlet.signal.addEventListener('abort', () => (this.hasEnded = true));
  }

  received(datagram: Buffer, message: Message, local: Endpoint, remote: Endpoint, verdict: Verdict): void {
    if (this.hasEnded) return;
    const { outlet, peerKey, traffic, record } = this.parts;
    const time = this.nextTime();
    const sightings = verdict === 'valid' ? sightingsOf(message, remote, time, peerOf(remote.address, peerKey)) : [];
    traffic?.count({ time, direction: 'in', family: familyNameOf(remote), datagram, message });
    const hashes = this.emitMessage({ time, direction: 'in', from: remote, to: local, message });
    if (record) {
      const refused = verdict === 'refused' && message.type === 'query' && message.method === 'announce_peer';
      record({ time, direction: 'in', local, remote, datagram, peer: sightings[0]?.peer, hashes, refused });
    }
    for (const sighting of sightings) outlet.emit(sighting);
  }

  sent(datagram: Buffer, type: Message['type'], method: string, local: Endpoint, remote: Endpoint): void {
    const { traffic, messages, record } = this.parts;
    if (this.hasEnded || !(traffic || messages || record)) return;
    const time = this.nextTime();
    const message = { type, method, client: CLIENT };
    traffic?.count({ time, direction: 'out', family: familyNameOf(remote), datagram, message });
    const whole = messages && parseMessage(datagram);
    const hashes = whole && this.emitMessage({ time, direction: 'out', from: local, to: remote, message: whole });
    record?.({ time, direction: 'out', local, remote, datagram, hashes });
  }

  dropped(reason: string): void {
    this.parts.stage.drop(reason);
  }

  private emitMessage(seen: SeenMessage): AddressHashes | undefined {
    const event = this.parts.messages?.eventOf(seen);
    if (event) this.parts.outlet.emit(event);
    return event && [event.peer, event.subnet, event.to_peer];
  }
}

function familyNameOf({ address }: Endpoint): 'ipv4' | 'ipv6' {
  return familyOf(address) === 4 ? 'ipv4' : 'ipv6';
}
