/** A limit on something that is taken and given back, such as connections or bytes. Takers are served in order. */
export class Semaphore {
  private used = 0;
  private readonly waiting = new Set<{ amount: number; grant(): void }>();

  constructor(private readonly limit: number) {}

  get isIdle(): boolean {
    return this.used === 0;
  }

  /** Takes `amount` if that needs no wait. More than the whole limit is granted when nothing else is taken. */
  tryTake(amount = 1): boolean {
    if (this.waiting.size > 0 || !this.fits(amount)) return false;
    this.used += amount;
    return true;
  }

  /** Calls `grant` once `amount` is taken, perhaps at once. The result stops the wait, if it still lasts. */
  request(amount: number, grant: () => void): () => void {
    const waiter = { amount, grant };
    this.waiting.add(waiter);
    this.serve();
    return () => void (this.waiting.delete(waiter) && this.serve());
  }

  /** Takes one. Resolves to false, with nothing taken, if `signal` aborts first. */
  take(signal: AbortSignal): Promise<boolean> {
    if (signal.aborted || this.tryTake()) return Promise.resolve(!signal.aborted);
    return new Promise((resolve) => {
      const aborted = (): void => {
        withdraw();
        resolve(false);
      };
      signal.addEventListener('abort', aborted);
      const withdraw = this.request(1, () => {
        signal.removeEventListener('abort', aborted);
        resolve(true);
      });
    });
  }

  give(amount = 1): void {
    this.used -= amount;
    this.serve();
  }

  private fits(amount: number): boolean {
    return this.used === 0 || this.used + amount <= this.limit;
  }

  private serve(): void {
    for (const waiter of this.waiting) {
      if (!this.fits(waiter.amount)) return;
      this.waiting.delete(waiter);
      this.used += waiter.amount;
      waiter.grant();
    }
  }
}
