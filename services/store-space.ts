import type { Log } from '../base/log.js';
import type { Service } from '../engine/run.js';
import type { Alert } from '../engine/stage.js';
import { diskSpaceIn } from '../store/connection/embedded/disk-space.js';
import type { StoreCap } from './store-cap.js';

const DISK_CHECK_MS = 1000;
/** A crawl pauses a little before inserts are refused, so that the sinks can still write what they hold. */
const MARGIN = 1.25;

/** Tells a run's components whether the store can take more. It opens no store itself. */
export class StoreSpace {
  /** The smallest `max_size` of the run's sinks. It holds for all of them. */
  cap: StoreCap | undefined;
  /** The data folder, once a sink writes to the embedded store in it. */
  data: string | undefined;
  private wasDiskFull = false;
  private nextDiskCheck = 0;

  constructor(private readonly log: Log) {}

  /** While this is true, live input would only be shed, so it is not worth asking for. Cheap enough for each packet. */
  get isPaused(): boolean {
    return this.cap?.isPaused === true || this.isDiskFull();
  }

  get alert(): Alert | undefined {
    if (!this.isDiskFull()) return this.cap?.alert;
    const remedy = 'Free some space on it, and set max_size well below its size.';
    return { problem: `the disk of ${this.data} is full`, remedy, stopsWork: true };
  }

  private isDiskFull(): boolean {
    if (this.data === undefined || performance.now() < this.nextDiskCheck) return this.wasDiskFull;
    this.nextDiskCheck = performance.now() + DISK_CHECK_MS;
    const { free, reserve } = diskSpaceIn(this.data);
    const isFull = free < MARGIN * reserve;
    if (isFull && !this.wasDiskFull) this.log.warn(`no space left on the disk of ${this.data}; waiting for space`);
    if (!isFull && this.wasDiskFull) this.log.info(`the disk of ${this.data} has space again`);
    return (this.wasDiskFull = isFull);
  }
}

export const storeSpace: Service<StoreSpace> = {
  open: ({ log }) => new StoreSpace(log),
  close: (space) => space.cap?.close(),
};
