import { mkdirSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { ResponseOf } from '@runledger/client';
import { bridgeName } from '../bridge/calls.js';
import { fields, text } from '../drivers/fields.js';
import { drivers } from '../drivers/index.js';
import type { Job } from '../runner/folder.js';
import { scopeCredentials } from '../staging/credentials.js';
import { agentEnvironment } from '../staging/environment.js';
import { stagePack } from '../staging/pack.js';
import { promptFor } from '../staging/prompt.js';
import type { Claim, Seat } from '../state/seat.js';
import { type Context, placeWorkspace } from './context.js';
import type { Hold } from './hold.js';
import { retire } from './retire.js';

export type Start = ResponseOf<'startRun'>;

interface Order {
  claim: Claim;
  start: Start;
  reason: string;
}

/** Makes everything ready but the process. Returns the environment that a new runner is to have. */
export async function prepare(hold: Hold, seat: Seat, order: Order): Promise<NodeJS.ProcessEnv> {
  const { context } = hold;
  const { program, server, credentials } = context.settings;
  const cwd = await hold.timed('place_workspace', () => stageWorkspace(hold));

  const warm = isWarmFor(context, seat, order.start, cwd);
  if (warm) seat.save({ warm: undefined });
  else if (!(await retire(context, seat))) throw new Error("The task's last session could not be ended.");
  mkdirSync(seat.folder.path, { recursive: true });

  const scope = (source: string): NodeJS.ProcessEnv =>
    scopeCredentials(source, seat.folder.home, drivers[program.driver].home, (made) =>
      seat.save({ credentials: made }),
    );
  const signIn = credentials === undefined ? {} : await hold.step('credentials.scope', () => scope(credentials));
  await hold.timed('prepare_turn', () => draftTicket(hold, seat, order, { cwd, warm }));
  return { ...agentEnvironment(server.token), ...signIn, RUNLEDGER_TASK_ID: hold.taskId };
}

async function stageWorkspace(hold: Hold): Promise<string> {
  const { pack } = hold.context.settings;
  const cwd = await hold.step('workspace.place', () => placeWorkspace(hold.context, hold.taskId));
  const isUpToDate = (copied: number): boolean => copied === 0;
  if (pack !== undefined) await hold.step('pack.stage', () => stagePack(pack, cwd), isUpToDate);
  return cwd;
}

/** The idle session must be the very one that the ledger names, with no run of anybody else's since. */
function isWarmFor({ settings }: Context, seat: Seat, { resume }: Start, cwd: string): boolean {
  const { warm } = seat.record;
  if (!warm || !seat.runnerIsAlive || settings.credentials !== undefined) return false;
  const isNamed = warm.run.id === resume.runId && warm.sessionId === resume.checkpoint?.providerSessionId;
  return isNamed && warm.job.cwd === cwd && isDeepStrictEqual(warm.job.program, settings.program);
}

async function draftTicket(hold: Hold, seat: Seat, order: Order, place: Pick<Job, 'cwd' | 'warm'>): Promise<void> {
  const { program, server, warmMs } = hold.context.settings;
  const { claim, start, reason } = order;
  const job: Job = {
    ...place,
    binding: { runId: hold.runId, sessionId: claim.sessionId, sourceInstanceId: claim.sourceInstanceId },
    program,
    resume: start.resume.checkpoint?.providerSessionId,
    warmMs,
    criteria: start.task.criteria.map(({ id }) => ({ id })),
    directReply: start.directReply,
  };
  const calls = start.resume.runId === hold.runId ? await callsSoFar(hold) : [];
  const prompt = promptFor({ start, reason, calls, bridged: program.driver !== 'command' });
  seat.folder.draftTicket.write({ job, prompt, server: { url: server.url, token: start.runnerToken } });
  seat.note({ job });
}

/** A provider saves its session a little after it prints, so a killed one may have forgotten its last calls. */
async function callsSoFar({ context, runId }: Hold): Promise<string[]> {
  const calls: string[] = [];
  for await (const { eventType, payload } of context.ledger.allRunEvents(runId, { limit: 1000 })) {
    const { name, input } = fields(payload?.prpEvent?.payload.item);
    if (eventType === 'item.started' && text(name)?.startsWith(`${bridgeName}_`) === false)
      calls.push(`- ${String(name)} ${JSON.stringify(input ?? null).slice(0, 500)}`);
  }
  return calls.slice(-20);
}
