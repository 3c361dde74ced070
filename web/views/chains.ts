import { html as svg } from 'hono/html';
import stringWidth from 'string-width';
import type { ShortestChains } from '../../store/graph/chains.js';
import { labelOf, type Profile } from '../../store/graph/users.js';
import { diagram, type Arrow, type Box } from './diagram.js';
import { link, plain, type Markup } from './text.js';

const GRID = { width: 128, height: 34, stepGap: 36, laneGap: 10 };
/** In the columns of a terminal, which is near enough to how wide a name is drawn. */
const WIDEST_NAME = 14;
/** More than this don't fit a phone. The first chain then keeps to the edge, where scrolling starts. */
const MOST_CENTRED_LANES = 3;

export const userLink = (site: string, user: string): string => link('/friends', { user, site });

/** Chains of one length, drawn as the network that they form. The first stands out. */
export function chainDrawing({ chains, isBackwards }: ShortestChains, profileOf: (name: string) => Profile): Markup {
  const [main = []] = chains;
  const levels = main.map((_, level) => [...new Set(chains.map((chain) => chain[level] ?? ''))]);
  const broadest = Math.max(...levels.map((names) => names.length));
  const boxes = levels.flatMap((names, step) =>
    names.map((name, lane): Box => ({
      id: name,
      step,
      lane: broadest > MOST_CENTRED_LANES ? lane : lane + (broadest - names.length) / 2,
      style: lane === 0 ? 'strong' : '',
      href: userLink(profileOf(name).site, name),
      content: caption(profileOf(name)),
    })),
  );
  const arrows = new Map<string, Arrow>();
  for (const chain of chains.toReversed()) {
    for (const [at, to] of chain.slice(1).entries()) {
      const from = chain[at] ?? '';
      arrows.set(JSON.stringify([from, to]), { from, to, isStrong: chain === main, isDashed: isBackwards?.(from, to) });
    }
  }
  return diagram('The shortest chains', boxes, [...arrows.values()], GRID);
}

function caption({ name, fields }: Profile): Markup {
  const whole = labelOf({ name, fields }).join(', ');
  return svg`<title>${plain(whole)}</title>
    <text class="middle" x="${GRID.width / 2}" y="22">${shorten(fields.handle ?? fields.name ?? name)}</text>`;
}

function shorten(name: string): string {
  let length = WIDEST_NAME;
  while (stringWidth(plain(name, length)) > WIDEST_NAME) length--;
  return plain(name, length);
}
