import type { Run, Runledger, RunOptions } from '@runledger/client';
import { seconds, type Past } from './past.js';

const host = 'build-1';

/** Plays a controller and its runners against a real ledger, through the SDK. */
export class Stage {
  private processPid = 41_000;
  private items = 0;

  constructor(
    readonly person: Runledger,
    readonly controller: Runledger,
    readonly past: Past,
  ) {}

  start(task: string, turn: number, options: Partial<RunOptions> = {}): Promise<Run> {
    this.past.pass(2 * seconds);
    const run = { id: `${task}-${turn}`, agent: 'coder', controllerId: 'controller-1', heartbeatMs: 0, ...options };
    return this.controller.startRun(task, run);
  }

  /** Starts a run or an attempt, its process and its turn. */
  async begin(task: string, turn: number, options?: Partial<RunOptions>): Promise<Run> {
    const run = await this.start(task, turn, options);
    this.processPid += 7;
    await run.report('native.process_start_requested', {});
    await run.report('native.process_identity_recorded', { ...this.process, startFingerprint: `${this.processPid}` });
    await run.report('run.startup.step', { step: 'spawn_runner', durationMs: 120, outcome: 'ok' });
    await run.report('run.phase.timing', { phase: 'place_workspace', durationMs: 340, outcome: 'ok' });
    await run.report('run.phase.timing', { phase: 'ensure_session', durationMs: 910, outcome: 'ok' });
    await this.send(run, 'session.started', { providerSessionId: sessionOf(run) });
    await this.send(run, 'turn.started', {});
    return run;
  }

  async say(run: Run, text: string, channel: 'progress' | 'final' = 'progress'): Promise<void> {
    const itemId = `item-${++this.items}`;
    for (const word of text.split(/(?<= )/))
      void run.write('item.delta', { kind: 'agentMessage', channel, text: word }, { turnId: turnOf(run), itemId });
    await this.send(run, 'item.completed', { kind: 'agentMessage', channel, text }, itemId);
  }

  /** With no output, the command never gets its receipt. */
  async shell(run: Run, target: string, output?: string): Promise<void> {
    const executionId = `item-${++this.items}`;
    const call = { executionId, transport: 'process', operation: 'execute', name: 'shell', target };
    await this.send(run, 'tool.execution.started', { ...call, status: 'running' }, executionId);
    this.past.pass(20 * seconds);
    if (output === undefined) return;
    await this.send(
      run,
      'tool.execution.completed',
      { ...call, status: 'completed', output, exitCode: 0 },
      executionId,
    );
  }

  ask(run: Run, type: 'input' | 'permission', prompt: string): Promise<void> {
    return this.send(run, 'runtime_request.created', {
      request: { requestId: `request-${++this.items}`, type, prompt },
    });
  }

  /** Reports what the turn used, and saves its checkpoint. */
  async save(run: Run): Promise<void> {
    const inputTokens = 4000 + ((this.items * 1879) % 30_000);
    const outputTokens = Math.round(inputTokens / 11);
    const providerCostUsd = (3 * inputTokens + 15 * outputTokens) / 1e6;
    const used = { inputTokens, outputTokens, cacheReadTokens: 0, cacheWriteTokens: 0, providerCostUsd };
    await this.send(run, 'usage.reported', { model: 'demo-model', cumulative: used, runDelta: used });
    await run.report('run.phase.timing', { phase: 'turn', durationMs: 20 * seconds + inputTokens, outcome: 'ok' });
    await this.checkpoint(run, `cursor-${this.items}`);
  }

  /** A null cursor is a copy of an earlier run's checkpoint. */
  async checkpoint(run: Run, cursor: string | null): Promise<void> {
    const session = { backend: 'local', driver: 'command', providerSessionId: sessionOf(run) };
    await run.report('native.checkpoint_saved', { ...session, cursor });
  }

  async finish(run: Run, outcome: Parameters<Run['finish']>[0]): Promise<void> {
    await this.say(run, outcome.summary, 'final');
    await this.save(run);
    await run.finish(outcome);
  }

  async processStops(run: Run): Promise<void> {
    await run.report('native.local_process_stopped', { ...this.process, stateDigest: `state-${this.processPid}` });
  }

  /** Tells the ledger that the stopped turn made no call. */
  async reportTextOnly(run: Run): Promise<void> {
    const turn = { driver: 'command', providerSessionId: sessionOf(run), providerTurnId: turnOf(run) };
    const state = { stateDigest: `state-${this.processPid}`, complete: true, calls: [] };
    await run.report('native.turn_inventory_reported', { ...turn, ...state });
  }

  /** The controller dies, and its successor reports what it finds of the run's processes. */
  async restart(run: Run, found: 'alive' | 'absent'): Promise<void> {
    this.past.pass(15 * seconds);
    const successor = { restartKind: 'hard', controllerId: `controller-${run.generation + 1}`, host } as const;
    await run.report('native.restart_observed', {
      ...successor,
      previousController: 'absent',
      runner: found,
      provider: found,
    });
  }

  private get process(): { host: string; processPid: number; processGroupId: number } {
    return { host, processPid: this.processPid, processGroupId: this.processPid };
  }

  private async send(run: Run, eventType: string, payload: object, itemId?: string): Promise<void> {
    this.past.pass(3 * seconds);
    await run.write(eventType, payload, { turnId: turnOf(run), itemId, emittedAt: this.past.clock() });
    await run.events.flush();
  }
}

const sessionOf = (run: Run): string => `session-${run.start.task.id}`;
const turnOf = (run: Run): string => `turn-${run.id}`;
