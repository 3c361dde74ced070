import { causeOf } from '../base/errors.js';
import type { Alert, Stage } from '../engine/stage.js';
import { every } from '../base/clock.js';
import type { Dht } from '../protocols/dht/dht.js';
import { UNREACHABLE_AFTER_MS } from '../protocols/dht/health.js';
import { otherFamily, type Family } from '../protocols/endpoint.js';

const CHECK_MS = 2000;
const REPEAT_MS = 15 * 60_000;
const [JOIN_MS, SILENCE_MS] = [7000, 30_000];
/** About half of the public DHT's nodes answer. */
const [LOW_REPLY_RATE, QUERIES_TO_JUDGE, UNANSWERED_TO_JUDGE] = [0.15, 500, 10];
const [WAITING_TO_JUDGE, LASTING_MS] = [100, 60_000];
const ROUTERS_NAMED = 5;

interface Stall {
  /** It is told once it has lasted this long. */
  afterMs: number;
  /** What is wrong, while the stall lasts. */
  alert(dht: Dht): Alert | false;
  /** Is told when it has passed. */
  over?: string;
}

const STALLS: Record<string, Stall> = {
  'not joined': {
    afterMs: JOIN_MS,
    alert: (dht) => !dht.routers.isEmpty && dht.health.lastReplyAt === undefined && notJoined(dht),
    over: 'joined the DHT',
  },
  'no answers': {
    afterMs: SILENCE_MS,
    alert: (dht) =>
      dht.health.lastReplyAt !== undefined &&
      dht.health.unanswered >= UNANSWERED_TO_JUDGE && {
        problem: 'no node answers any more',
        remedy: `${sendTrouble(dht) ?? "The connection may be down, or the router's table full."} Still trying.`,
        stopsWork: true,
      },
    over: 'nodes answer again',
  },
  'sending refused': {
    afterMs: 0,
    alert: ({ health, nodes }) =>
      nodes.families.some((family) => health.families[family].isRefused && !health.pauseOf(family)) && {
        problem: 'the system refuses to send: a firewall forbids it, or the connection table is full',
        remedy: 'Backing off; if it recurs, lower flows.',
      },
  },
  'IPv4 blocked': { afterMs: 0, alert: (dht) => blocked(dht, 4) },
  'IPv6 blocked': { afterMs: 0, alert: (dht) => blocked(dht, 6) },
  'few replies': {
    afterMs: LASTING_MS,
    alert: ({ health }) =>
      health.queries > QUERIES_TO_JUDGE &&
      health.unanswered < QUERIES_TO_JUDGE / 10 &&
      (health.replyRate ?? 1) < LOW_REPLY_RATE && {
        problem: 'few queries get a reply',
        remedy: 'The router or the link is likely overloaded: lower flows.',
      },
  },
  unreachable: {
    afterMs: UNREACHABLE_AFTER_MS,
    alert: ({ health, settings, nodes }) =>
      !settings.readOnly &&
      health.lastReplyAt !== undefined &&
      !health.isReachable && {
        problem: `no stranger has reached UDP ${portsOf({ nodes })}, so a router or firewall likely blocks the way in`,
        remedy: 'Sampling still works; to see announces too, forward the ports.',
      },
    over: 'the nodes are reachable from outside',
  },
  'waiting for destinations': {
    afterMs: LASTING_MS,
    alert: ({ settings: { budget } }) =>
      budget.waiting.flows > WAITING_TO_JUDGE &&
      budget.flowsHeldBy === 'destinations_per_second' && {
        problem: 'lookups and connections are waiting for destinations_per_second',
        remedy: 'Raise it if your router can bear more.',
      },
  },
  'waiting for packets': {
    afterMs: LASTING_MS,
    alert: ({ settings: { budget } }) =>
      budget.waiting.packets > WAITING_TO_JUDGE && {
        problem: 'queries are waiting for packets_per_second',
        remedy: 'Raise it if your link can bear more.',
      },
  },
  'sampling paused': {
    afterMs: 5 * LASTING_MS,
    alert: ({ sampler }) =>
      sampler?.pace === 0 && {
        problem: 'sampling is paused',
        remedy: 'It goes on when resolve has worked off its queue.',
      },
  },
};

/** Keeps each stall among the stage's alerts while it lasts, and logs it at first and now and then. */
export function watchForStalls(dht: Dht, stage: Stage): void {
  const { clock } = dht;
  const checks = Object.entries(STALLS).map(([name, stall]) => {
    let [fineAt, toldAt, isTold] = [clock.now(), -Infinity, false];
    let lasting: Alert | undefined;
    stage.alerts.set(name, () => (dht.closed.aborted ? undefined : lasting));
    return (now: number): void => {
      const alert = stall.alert(dht);
      lasting = alert && now - fineAt >= stall.afterMs ? alert : undefined;
      if (!alert) {
        if (isTold && stall.over) stage.info(stall.over);
        [fineAt, isTold] = [now, false];
      } else if (lasting && now - toldAt >= REPEAT_MS) {
        stage.warn(`${alert.problem}. ${alert.remedy}`);
        [toldAt, isTold] = [now, true];
      }
    };
  });
  const stop = every(clock, CHECK_MS, () => checks.forEach((check) => check(clock.now())));
  dht.closed.addEventListener('abort', stop);
}

/** As in `port 6881` or `ports 6881-6888`. */
export function portsOf({ nodes }: Pick<Dht, 'nodes'>): string {
  const ports = nodes.of(nodes.families[0] ?? 4).map(({ endpoint }) => endpoint.port);
  const [first = 0] = ports;
  if (ports.length === 1) return `port ${first}`;
  if (ports.every((port, index) => port === first + index)) return `ports ${first}-${ports.at(-1)}`;
  return ports.length > 8 ? `port ${first} and ${ports.length - 1} others` : `ports ${ports.join(', ')}`;
}

function notJoined(dht: Dht): Alert {
  const routers = dht.routers.obstacles();
  const named = routers.slice(0, ROUTERS_NAMED).map(({ router, obstacle }) => `${router}: ${obstacle ?? 'no reply'}`);
  const wasAsked = routers.some(({ obstacle }) => obstacle === undefined);
  const advice = wasAsked ? (sendTrouble(dht) ?? 'Outgoing UDP may be blocked, or they are down.') : '';
  return {
    problem: `no bootstrap node answers (${named.join('; ')})`,
    remedy: `${advice} Still trying; \`bootstrap\` names others.`.trim(),
    stopsWork: true,
  };
}

/** A family that merely has no route gets no warning, since that is common and does no harm. */
function blocked({ health }: Dht, family: Family): Alert | false {
  if (!health.pauseOf(family) || health.families[family].recentSendError?.code !== 'EPERM') return false;
  const other = otherFamily(family);
  return {
    problem: `a firewall on this machine drops IPv${family}`,
    remedy: `Carrying on in IPv${other}. If that is intended, set host to an IPv${other} address${other === 4 ? ' or 0.0.0.0' : ''}.`,
  };
}

/** Of IPv4 where there are both families, since many machines have no IPv6. */
function sendTrouble({ health, nodes }: Dht): string | undefined {
  const error = health.families[nodes.families[0] ?? 4].recentSendError;
  return error && `Sending fails: ${causeOf(error)}.`;
}
