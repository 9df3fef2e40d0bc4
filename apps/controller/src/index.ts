import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { Runledger } from '@runledger/client';
import { Controller } from './control/controller.js';
import type { Notice, Settings } from './settings.js';

export type { Notice, Settings };

/**
 * Works until `shutdown` aborts with the name of a signal. Resolves with whether the ledger heard of the detachment.
 * Requests may still be waiting for a ledger that is away, so the caller ends the process.
 */
export function work(settings: Settings, shutdown: AbortSignal, tell: (notice: Notice) => void): Promise<boolean> {
  setMaxListeners(0, shutdown);
  const ledger = new Runledger({ ...settings.server, retryMs: Infinity });
  return new Controller({ settings, ledger, shutdown, tell, controllerId: `${hostname()}:${process.pid}` }).run();
}
