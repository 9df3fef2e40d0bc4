import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Runledger } from '@runledger/client';
import type { Notice, Settings } from '../settings.js';
import { fileName, JsonFile } from '../state/files.js';

export interface Context {
  settings: Settings;
  ledger: Runledger;
  controllerId: string;
  /** Aborted, with the name of a signal, when the controller should detach. */
  shutdown: AbortSignal;
  tell: (notice: Notice) => void;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** A workspace's name is somebody's text, so it never leads out of the folder given. */
export async function placeWorkspace({ settings, ledger }: Context, taskId: string): Promise<string> {
  if (!settings.separate) return settings.dir;
  const { workspace } = await ledger.getTask(taskId);
  const path = join(settings.dir, workspace === null ? `_task-${fileName(taskId)}` : fileName(workspace));
  mkdirSync(path, { recursive: true });
  return path;
}

/** Says that a run's work is on this machine, and where. It lasts until the run is finalized. */
export const unfinalized = ({ settings }: Context, runId: string): JsonFile<{ cwd: string; generation: number }> =>
  new JsonFile(join(settings.stateDir, 'unfinalized', fileName(runId)));
