// Each job as a pipeline writes it, and as JavaScript: `byHand(emit)` gives a function for each event and one for the end.
// JSON Lines have their times as text and events as microseconds, so `minuteOf` is passed in.
export const JOBS = {
  filter: {
    options: { where: 'kind == "announce" && client != "TR" && id % 10 < 7' },
    byHand: (emit) => ({
      next: (event) => event.kind === 'announce' && event.client !== 'TR' && event.id % 10 < 7 && emit(event),
    }),
  },
  map: {
    options: { set: { prefix: 'infohash.substring(0, 4)', weight: 'kind == "announce" ? id / 2 : 0' } },
    byHand: (emit) => ({
      next(event) {
        const copy = Object.assign({}, event);
        copy.prefix = event.infohash.substring(0, 4);
        copy.weight = event.kind === 'announce' ? event.id / 2 : 0;
        return emit(copy);
      },
    }),
  },
  aggregate: {
    options: { every: '1m', by: ['infohash'], count: 'announces', uniq: { peers: 'peer' } },
    byHand(emit, minuteOf) {
      const groups = new Map();
      let minute;
      const end = () => {
        const time = new Date((minute ?? 0) * 60_000).toISOString().replace('Z', '000Z');
        for (const [infohash, { announces, peers }] of groups) emit({ time, infohash, announces, peers: peers.size });
        groups.clear();
      };
      const next = (event) => {
        const own = minuteOf(event);
        if (own !== minute) end();
        minute = own;
        let group = groups.get(event.infohash);
        if (!group) groups.set(event.infohash, (group = { announces: 0, peers: new Set() }));
        group.announces++;
        group.peers.add(event.peer);
      };
      return { next, end };
    },
  },
};
