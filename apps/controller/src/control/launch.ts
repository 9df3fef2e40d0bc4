import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import type { ResponseOf, Run } from '@runledger/client';
import { isRefusal } from '@runledger/client/error.js';
import { newId } from '@runledger/client/new-id.js';
import { fields, text } from '../drivers/fields.js';
import { drivers } from '../drivers/index.js';
import { startLeader } from '../processes/family.js';
import type { Job } from '../runner/folder.js';
import { scopeCredentials } from '../staging/credentials.js';
import { agentEnvironment } from '../staging/environment.js';
import { stagePack } from '../staging/pack.js';
import { promptFor } from '../staging/prompt.js';
import type { Claim, Seat } from '../state/seat.js';
import { type Context, messageOf, placeWorkspace } from './context.js';
import { Hold, isFenced, processOf } from './hold.js';
import { retire } from './retire.js';
import { settle } from './settle.js';
import { supervise } from './supervise.js';

export type Work = ResponseOf<'listWork'>['items'][number];
type Start = Run['start'];

const runnerProgram = fileURLToPath(new URL('../runner/main.js', import.meta.url));

/** Starts the run or attempt that is due, and sees it to its end. */
export async function launch(context: Context, seat: Seat, work: Work): Promise<void> {
  const { agent, program, finalize } = context.settings;
  const claim: Claim = {
    id: work.runId ?? newId('run'),
    agent,
    controllerId: context.controllerId,
    sessionId: newId('session'),
    sourceInstanceId: newId('runner'),
    finalizer: finalize === undefined ? 'ledger' : 'controller',
    toolContract: `${program.driver}/bridge-1`,
  };
  rmSync(seat.folder.turn, { recursive: true, force: true });
  seat.save({ taskId: work.taskId, attempt: { claim } });
  const start = await sendClaim(context, seat, work.taskId, claim);
  if (!start) return;

  const hold = new Hold(context, work.taskId, start.run.id, start.run.generation);
  let env: NodeJS.ProcessEnv;
  try {
    env = await prepare(hold, seat, start, work.reason);
  } catch (error) {
    if (isFenced(error)) throw error;
    await settle(hold, seat, {
      failure: { code: 'workspace_setup_failed', retryable: true, detail: messageOf(error) },
    });
    return;
  }
  if (!(await hold.timed('start_transport', () => dispatch(hold, seat, env)))) return;
  handOver(seat);
  const session = seat.record.attempt?.job?.warm ? 'warm' : start.resume.checkpoint ? 'resumed' : 'fresh';
  hold.tell('run_started', `Started attempt ${start.run.attempt} of ${hold.runId} in a ${session} session.`);
  await hold.reportTimings();
  await supervise(hold, seat);
}

/** Undefined if the ledger says no, as it does to the loser of a race. */
export async function sendClaim(
  context: Context,
  seat: Seat,
  taskId: string,
  claim: Claim,
): Promise<Start | undefined> {
  try {
    const { start } = await context.ledger.startRun(taskId, { ...claim, heartbeatMs: 0 });
    seat.note({ run: { id: start.run.id, generation: start.run.generation } });
    return start;
  } catch (error) {
    if (!isRefusal(error) || (error.status !== 409 && error.status !== 404)) throw error;
    seat.save({ attempt: undefined });
    return undefined;
  }
}

/** Makes everything ready but the process. Returns the environment that a new runner is to have. */
async function prepare(hold: Hold, seat: Seat, start: Start, reason: string): Promise<NodeJS.ProcessEnv> {
  const { context } = hold;
  const { program, server, credentials, pack } = context.settings;
  const resume = start.resume.checkpoint?.providerSessionId;
  let cwd = '';
  await hold.timed('place_workspace', async () => {
    await hold.step('workspace.place', async () => Boolean((cwd = await placeWorkspace(context, hold.taskId))));
    if (pack !== undefined) await hold.step('pack.stage', async () => (await stagePack(pack, cwd)) > 0);
  });

  const warm = isWarmFor(context, seat, start, cwd);
  if (!warm && !(await retire(context, seat))) throw new Error("The task's last session could not be ended.");
  mkdirSync(seat.folder.path, { recursive: true });
  const env = { ...agentEnvironment(server.token), RUNLEDGER_TASK_ID: hold.taskId };
  if (credentials !== undefined) {
    await hold.step('credentials.scope', () => {
      const { home } = drivers[program.driver];
      const variables = scopeCredentials(credentials, seat.folder.home, home, (made) =>
        seat.save({ credentials: made }),
      );
      return Boolean(Object.assign(env, variables));
    });
  }

  await hold.timed('prepare_turn', async () => {
    const { sessionId = '', sourceInstanceId = '' } = seat.record.attempt?.claim ?? {};
    const job: Job = {
      binding: { runId: hold.runId, sessionId, sourceInstanceId },
      program,
      cwd,
      resume,
      warm,
      warmMs: context.settings.warmMs,
      criteria: start.task.criteria.map(({ id }) => ({ id })),
      directReply: start.directReply,
    };
    const done = start.resume.runId === hold.runId ? await callsSoFar(hold) : [];
    const prompt = promptFor({
      start,
      reason,
      done,
      resumed: resume !== undefined,
      bridged: program.driver !== 'command',
    });
    seat.folder.draftTicket.write({ job, prompt, server: { url: server.url, token: start.runnerToken } });
    seat.record.warm = undefined;
    seat.note({ job });
  });
  return env;
}

/** The idle session must be the very one that the ledger names, with no run of anybody else's since. */
function isWarmFor({ settings }: Context, seat: Seat, { resume }: Start, cwd: string): boolean {
  const { warm } = seat.record;
  if (!warm || !seat.runnerIsAlive || settings.credentials !== undefined) return false;
  const isNamed = warm.run.id === resume.runId && warm.sessionId === resume.checkpoint?.providerSessionId;
  return isNamed && warm.job.cwd === cwd && isDeepStrictEqual(warm.job.program, settings.program);
}

/** A provider saves its session a little after it prints, so a killed one may have forgotten its last calls. */
async function callsSoFar({ context, runId }: Hold): Promise<string[]> {
  const calls: string[] = [];
  for await (const { eventType, payload } of context.ledger.allRunEvents(runId, { limit: 1000 })) {
    const { name, input } = fields(payload?.prpEvent?.payload.item);
    if (eventType === 'item.started' && text(name)?.startsWith('runledger_') === false)
      calls.push(`- ${String(name)} ${JSON.stringify(input ?? null).slice(0, 500)}`);
  }
  return calls.slice(-20);
}

/** Passes the ledger's last gate, and gives it the runner's identity. If the gate is shut, cleans up and says so. */
export async function dispatch(hold: Hold, seat: Seat, env?: NodeJS.ProcessEnv): Promise<boolean> {
  try {
    await hold.facts.report('native.process_start_requested', {});
  } catch (error) {
    if (!isRefusal(error) || error.status !== 409 || isFenced(error)) throw error;
    hold.tell('start_refused', error.message);
    await settle(hold, seat, {});
    return false;
  }
  await hold.step('runner.spawn', async () => {
    if (seat.record.runner || !env) return false;
    const { path, stderr } = seat.folder;
    const program = { file: process.execPath, args: [runnerProgram, path], cwd: '/', env, log: stderr };
    (await startLeader(program, (runner) => seat.save({ runner }))).unref();
    return true;
  });
  const { runner } = seat.record;
  if (!runner) throw new Error('There is no runner to identify.');
  const identity = { ...processOf(runner), startFingerprint: runner.fingerprint };
  await hold.facts.report('native.process_identity_recorded', identity);
  return true;
}

/** From here on the runner may do provider work. */
export function handOver({ folder }: Seat): void {
  renameSync(folder.draftTicket.path, folder.ticket.path);
}
