import { Rejection } from '@runledger/ledger';
import type { AgentProcess } from '../world/reality.js';
import type { Report, Reporter } from './reporter.js';

export const identityOf = ({ host, pid }: AgentProcess) => ({ host, processPid: pid, processGroupId: pid });

export const checkpointOf = (providerSessionId: string, cursor: string | null): Report => [
  'native.checkpoint_saved',
  { backend: 'local', driver: 'codex', providerSessionId, cursor },
];

/** Stops the process, so that the proof is true when it is sent. */
export function stopAndProve(process: AgentProcess): Report {
  process.alive = false;
  return process.claim.placement === 'local'
    ? ['native.local_process_stopped', { ...identityOf(process), stateDigest: process.name }]
    : ['native.remote_environment_released', { environmentId: process.name }];
}

/** Watches a process until it is gone or given up on, and reports how it ended. */
export async function supervise(line: Reporter, process: AgentProcess): Promise<void> {
  const { world } = line;
  let wantsCheckpoint = world.mishap(world.temper.checkpoint);
  for (;;) {
    await line.turn();
    if (wantsCheckpoint && process.session !== null) {
      wantsCheckpoint = false;
      await line.report(checkpointOf(process.session, process.name));
      continue;
    }
    if (!process.alive || world.mishap(world.temper.processDeath / 4)) return windUp(line, process, false);
    if (!world.dice.chance(0.5)) continue;
    const beat = await line.beat();
    if (beat instanceof Rejection) return;
    for (const { requestId = '' } of beat.answers) process.answered.add(requestId);
    if (beat.stop || !beat.live) return windUp(line, process, beat.stop !== null);
  }
}

async function windUp(line: Reporter, process: AgentProcess, stopped: boolean): Promise<void> {
  const { world } = line;
  const order = world.mishap(0.35) ? world.dice.pick(['proof last', 'no proof', 'together']) : 'proof first';
  if (order === 'proof first') {
    // A run that succeeded needs no proof, and the many runs of the calm are cheaper without.
    if (!(world.calm && process.signedOff && process.session !== null)) await line.report(stopAndProve(process));
    await line.hesitate();
  }
  const proof = order === 'together' ? [stopAndProve(process)] : [];
  const ending = process.signedOff ? [] : [endingOf(line, process, stopped)];
  if (proof.length + ending.length > 0) await line.report(...proof, ...ending);
  if (order === 'proof last') {
    await line.hesitate();
    await line.report(stopAndProve(process));
  }
  if (process.session === null || !world.mishap(process.signedOff ? 0.15 : 0.8)) return;
  await line.hesitate();
  await line.report(inventoryOf(line, process, process.session));
}

function endingOf({ world: { dice } }: Reporter, process: AgentProcess, stopped: boolean): Report {
  if (stopped) return ['run.stop_acknowledged', {}];
  return [
    'run.failed',
    {
      code: dice.weighted({ process_lost: 8, provider_session_missing: 1, native_provider_usage_limit: 1 }),
      retryable: dice.chance(0.85),
      // A process that is still alive may call the provider at any moment.
      providerWorkStarted: process.session !== null || process.alive,
      state: process.alive ? 'timed_out' : dice.pick(['failed', 'failed', 'interrupted']),
    },
  ];
}

const inventoryOf = ({ world }: Reporter, process: AgentProcess, providerSessionId: string): Report => [
  'native.turn_inventory_reported',
  {
    driver: 'codex',
    providerSessionId,
    providerTurnId: world.mishap(0.1) ? 'another-turn' : process.name,
    stateDigest: world.mishap(0.05) ? 'changed' : process.name,
    complete: !world.mishap(0.05),
    calls: process.effects.map((id) => ({ id, tool: 'shell' })),
  },
];
