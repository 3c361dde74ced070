export type Transport = 'tcp' | 'utp';

/** The rates follow about this many of the latest dials. */
const SPAN = 1000;
/** Each transport starts as if this many dials had worked, so that one dead peer decides nothing. */
const CREDIT = 5;
/** TCP gets this many dials to begin with. Until half of them have ended, the others go by uTP, which costs less. */
const TRIAL = 200;
/** One dial in so many tries the other transport, to notice when that has become the better one. */
const EXPLORE_EVERY = 50;
/**
 * What a dial costs, with uTP's as 1. Any dial uses up a flow and a peer that took queries to find. An unanswered SYN
 * also stays in a router four times as long as a datagram, and a TCP connection that opens leaves it sooner.
 */
const [TCP_SILENT_COST, TCP_OPEN_COST] = [1.5, 0.85];

/** Learns which transport reaches more peers for its cost. That differs between networks, providers and VPNs. */
export class TransportOdds {
  private readonly odds = { tcp: { dials: CREDIT, rate: 1 }, utp: { dials: CREDIT, rate: 1 } };
  private choices = 0;

  get best(): Transport {
    const { tcp, utp } = this.odds;
    const tcpCost = tcp.rate * TCP_OPEN_COST + (1 - tcp.rate) * TCP_SILENT_COST;
    return tcp.rate / tcpCost >= utp.rate ? 'tcp' : 'utp';
  }

  /** For a peer that gets one try only: mostly the best, and now and then the other. */
  choose(): Transport {
    const isOnTrial = Math.min(this.odds.tcp.dials, this.odds.utp.dials) < TRIAL / 2;
    const best = isOnTrial ? 'utp' : this.best;
    if (++this.choices % (this.choices <= 2 * TRIAL ? 2 : EXPLORE_EVERY) !== 0) return best;
    return best === 'tcp' ? 'utp' : 'tcp';
  }

  note(transport: Transport, hasWorked: boolean): void {
    const odds = this.odds[transport];
    odds.rate += (Number(hasWorked) - odds.rate) / Math.min(++odds.dials, SPAN);
  }
}
