import type { Alert, Incident, Progress, Role } from '../../engine/stage.js';

/** `silent` is what a reader concludes when a run that has not ended stops writing its status. */
export const RUN_STATES = ['running', 'stopping', 'finished', 'stopped', 'failed', 'silent'] as const;
export type RunState = (typeof RUN_STATES)[number];

export interface StageStatus {
  id: string;
  role: Role;
  inputs: readonly string[];
  in: number;
  out: number;
  queued: number;
  dropped: number;
  failed: number;
  drops: Record<string, number>;
  figures: Record<string, number | string>;
  progress?: Progress | undefined;
  /** Events out a second: lately, and for each second of the last minute, oldest first. */
  rate: number;
  history: number[];
}

/** What holds a run up. `cause` is one of a few fixed words. */
export interface Bottleneck {
  stage: string;
  cause: string;
  explanation: string;
}

/** A run at one moment, as plain JSON, so that another process can show it. Times are in milliseconds since 1970. */
export interface RunStatus {
  name: string;
  state: RunState;
  started: number;
  updated: number;
  /** What ended a failed run. */
  error?: string | undefined;
  stages: StageStatus[];
  alerts: (Alert & { stage: string; name: string })[];
  /** Newest first. */
  incidents: (Incident & { stage: string })[];
  bottleneck?: Bottleneck | undefined;
}

export function hasEnded({ state }: RunStatus): boolean {
  return state === 'finished' || state === 'stopped' || state === 'failed';
}

/** The first stage's value of a figure that few stages have, such as `reachable`. */
export function figureOf({ stages }: RunStatus, name: string): number | string | undefined {
  return stages.map(({ figures }) => figures[name]).find((value) => value !== undefined);
}

/** Why the run can't do its work, in fixed words that tell nothing about the data. */
export function obstaclesOf({ state, alerts }: RunStatus): string[] {
  if (state !== 'running') return [state];
  return alerts.filter(({ stopsWork }) => stopsWork).map(({ stage, name }) => `${stage} ${name}`);
}
