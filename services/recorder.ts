import { closeSync, fsyncSync, mkdirSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { causeOf, UsageError, WeirError } from '../base/errors.js';
import { toJson, type Torrent } from '../events/index.js';
import type { RunContext, Service } from '../engine/run.js';
import {
  ATTACHMENT,
  HASHES_COMMENT,
  PEER_COMMENT,
  RECORDING_DESCRIPTION,
  REFUSED_COMMENT,
} from '../protocols/capture/pcapng-format.js';
import {
  attachmentBlock,
  interfaceBlock,
  packetBlock,
  sectionBlock,
  udpPacket,
} from '../protocols/capture/pcapng-writer.js';
import type { AddressHashes } from './dht-events/message-maker.js';
import { isWarcName } from './recorded-kind.js';
import type { Endpoint } from '../protocols/endpoint.js';

export interface RecordedPacket {
  /** Whole microseconds since 1970: the time that its sightings and its traffic count were given. */
  time: number;
  direction: 'in' | 'out';
  local: Endpoint;
  remote: Endpoint;
  datagram: Buffer;
  /** The `peer` of the sightings that it gave, if it gave any. A replay can't work it out without the secret key. */
  peer?: string | undefined;
  /** The same for its `message` event. */
  hashes?: AddressHashes | undefined;
  /** An announce that the node refused. */
  refused?: boolean;
}

/** A crash loses at most this much of a recording's end. */
const [FLUSH_BYTES, FLUSH_MS] = [256 * 1024, 100];

/** The file that `--record` names, or nothing when the run's packets are not recorded. */
export const recorder: Service<Recorder | undefined> = {
  open: (run) => {
    const { record } = run.settings;
    return record === undefined || isWarcName(record) ? undefined : new Recorder(run, record);
  },
  close: (opened) => opened?.close(),
};

/** Writes a run's DHT packets and torrents as pcapng. It writes synchronously, so nothing queues and nothing is shed. */
export class Recorder {
  private file: number | undefined;
  private pending: Buffer[] = [];
  private pendingBytes = 0;
  private interfaces = 0;
  private isEmpty = true;
  private cancelFlush: (() => void) | undefined;

  constructor(
    private readonly run: RunContext,
    private readonly path: string,
  ) {
    try {
      mkdirSync(dirname(path), { recursive: true });
      // For the owner only: it holds peers' addresses.
      this.file = openSync(path, 'wx', 0o600);
      writeFileSync(this.file, Buffer.concat([sectionBlock('Weir'), interfaceBlock('dht0', RECORDING_DESCRIPTION)]));
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (code !== 'EEXIST' || syscall !== 'open') throw this.failure(error);
      throw new UsageError(`${path} exists, and a recording never overwrites a file. Choose another name.`);
    }
  }

  /** Gives the function that records one source's packets. A replay counts each tap's traffic on its own. */
  tap(): (packet: RecordedPacket) => void {
    const id = this.interfaces++;
    // The first is written with the header, since libpcap refuses a file without an interface.
    if (id > 0) this.append(interfaceBlock(`dht${id}`, RECORDING_DESCRIPTION));
    return ({ time, direction, local, remote, datagram, peer, hashes, refused }) => {
      const packet = direction === 'in' ? udpPacket(remote, local, datagram) : udpPacket(local, remote, datagram);
      const comments = refused ? [REFUSED_COMMENT] : peer ? [PEER_COMMENT + peer] : [];
      if (hashes) comments.push(HASHES_COMMENT + hashes.join());
      this.append(packetBlock(id, time, direction, packet, comments));
    };
  }

  /** Records a resolved torrent: as `info`, the metadata that peers sent, or else as the event itself. */
  torrent(event: Torrent, info?: Buffer): void {
    const content = info ?? Buffer.from(JSON.stringify(toJson({ ...event, search: undefined })));
    this.append(attachmentBlock(event.time, info ? ATTACHMENT.info : ATTACHMENT.event, content));
  }

  close(): void {
    this.flush();
    if (this.file !== undefined) {
      fsyncSync(this.file);
      closeSync(this.file);
    }
    this.file = undefined;
    // A run that never started would otherwise block its own second try.
    if (this.isEmpty && this.run.hasFailed) rmSync(this.path, { force: true });
  }

  private append(block: Buffer): void {
    if (this.file === undefined) return;
    this.isEmpty = false;
    this.pending.push(block);
    this.pendingBytes += block.length;
    if (this.pendingBytes >= FLUSH_BYTES) this.flush();
    else this.cancelFlush ??= this.run.clock.after(FLUSH_MS, () => this.flush());
  }

  private flush(): void {
    const { file, pending } = this;
    this.cancelFlush?.();
    this.cancelFlush = undefined;
    this.pending = [];
    this.pendingBytes = 0;
    if (file === undefined) return;
    try {
      writeFileSync(file, Buffer.concat(pending));
    } catch (error) {
      // Blocks after a torn one could not be read.
      this.file = undefined;
      closeSync(file);
      this.run.fail(this.failure(error));
    }
  }

  private failure(error: unknown): WeirError {
    return new WeirError(`can't record to ${this.path}: ${causeOf(error)}`);
  }
}
