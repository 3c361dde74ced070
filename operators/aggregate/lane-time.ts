/** How many events in a row it takes to move a lane's time by a leap. */
const EVENTS_FOR_A_LEAP = 100;

/** The latest events, all of which were far from the lane's time. */
interface Leap {
  events: number;
  least: number;
  /** By the clock, when the least came. */
  arrival: number;
  /** Among those that are not ahead of the clock, if any. */
  greatest: number;
  /** The last one's time, as long as each has been a small step from the one before. */
  steady: number | undefined;
}

/**
 * How far the events' own time has come in one lane, in microseconds. It follows small steps at once, and steps that
 * the clock has made too. A leap, forwards or back, may be one event's wrong date, so many must agree on it.
 */
export class LaneTime {
  /** The time before which the lane has no more events, judging by its silence. */
  silentUntil = -Infinity;
  /** Its events can't wait, so none is ever on its way. */
  isLive = false;
  /** It has had an event since the last tick. */
  isActive = false;
  private newest = { time: -Infinity, arrival: 0 };
  private leap: Leap | undefined;

  constructor(
    private readonly smallStep: number,
    /** An earlier run stored the windows before this time. */
    readonly storedBefore: number,
  ) {}

  /** While a leap back is undecided, the earlier time holds. */
  get time(): number {
    return Math.min(this.newest.time, this.leap?.least ?? Infinity);
  }

  /** A short input has had too few events for a leap. Time has at least come as far as the earliest of them. */
  get timeAtEnd(): number {
    return this.newest.time === -Infinity ? (this.leap?.least ?? -Infinity) : this.time;
  }

  see(time: number, now: number): void {
    const { newest, smallStep } = this;
    const [from, elapsed] = newest.time === -Infinity ? [now, 0] : [newest.time, now - newest.arrival];
    if (time >= from - smallStep && time <= from + elapsed + smallStep) {
      this.leap = undefined;
      if (time <= newest.time) return;
      newest.time = time;
      newest.arrival = now;
      return;
    }
    const leap = (this.leap ??= { events: 0, least: time, arrival: now, greatest: time, steady: time });
    if (leap.steady !== undefined) leap.steady = Math.abs(time - leap.steady) <= smallStep ? time : undefined;
    if (time < leap.least) Object.assign(leap, { least: time, arrival: now });
    if (time > leap.greatest && time <= now) leap.greatest = time;
    if (++leap.events < EVENTS_FOR_A_LEAP) return;
    if (leap.steady === undefined) this.follow(leap.least, leap.arrival);
    else this.follow(time, now);
  }

  /** When no further events come, the last ones are believed, unless they are ahead of the clock. */
  acceptLeap(now: number): void {
    if (this.leap && this.leap.greatest <= now) this.follow(this.leap.greatest, now);
  }

  private follow(time: number, arrival: number): void {
    this.newest = { time, arrival };
    this.leap = undefined;
  }
}
