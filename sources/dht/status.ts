import type { Stage } from '../../engine/stage.js';
import type { Dht } from '../../protocols/dht/dht.js';
import { standingOf } from '../../protocols/dht/routing-table.js';
import { portsOf } from '../../services/dht-stalls.js';

/** Says where the nodes listen, and gives the stage their figures. */
export function showStatus(dht: Dht, stage: Stage): void {
  const { nodes, health, sampler, clock, settings } = dht;
  const addresses = new Set(nodes.all.map(({ endpoint }) => endpoint.address));
  stage.info(`listening on ${[...addresses].join(' and ')}, UDP ${portsOf(dht)}`);

  const { gauges } = stage;
  gauges.set('table', () => nodes.contacts().filter((entry) => standingOf(entry, clock.now()) === 'good').length);
  gauges.set('queries', () => health.queries);
  gauges.set('reply_percent', () => (health.replyRate === undefined ? '' : 100 * health.replyRate));
  gauges.set('reachable', () => (settings.readOnly ? '' : health.reachability));
  gauges.set('waiting_for_budget', () => settings.budget.waiting.packets + settings.budget.waiting.flows);
  if (!sampler) return;
  gauges.set('nodes_sampled', () => sampler.sampled);
  gauges.set('liars', () => dht.rpc.liars.caught);
  gauges.set('sampling_percent', () => 100 * sampler.pace);
}
