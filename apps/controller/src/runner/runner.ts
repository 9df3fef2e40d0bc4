import { existsSync } from 'node:fs';
import { setImmediate as yieldToIo, setTimeout as sleep } from 'node:timers/promises';
import { Runledger } from '@runledger/client';
import { drivers } from '../drivers/index.js';
import { Family, graceMs, type Leader } from '../processes/family.js';
import { isRefusal } from '../refusal.js';
import { readRange } from '../state/files.js';
import { Agent } from './agent.js';
import type { Job, RunnerFolder, Ticket } from './folder.js';
import { deliver } from './outbox.js';
import { Turn } from './turn.js';

const pollMs = 25;
const idlePollMs = 50;
/** Time for a provider to save its session and leave by itself. */
const partingMs = 5000;
/** Time for a command's last helpers, such as a `tee`, to finish writing. */
const flushMs = 1000;
/** How long a runner waits for a controller, beyond the time that a controller would let it wait. */
const patienceMs = 120_000;

async function waitFor(limitMs: number, isOver: () => boolean): Promise<void> {
  const deadline = performance.now() + limitMs;
  while (!isOver() && performance.now() < deadline) await sleep(pollMs);
}

/** Runs one agent's turns. It needs no controller while it works, and leaves no process behind. */
export class Runner {
  readonly #family: Family;
  #agent: Agent | undefined;

  constructor(
    private readonly folder: RunnerFolder,
    private readonly self: Leader,
  ) {
    this.#family = new Family(self);
  }

  async run(): Promise<void> {
    try {
      let ticket = await this.#nextTicket(patienceMs, () => true);
      while (ticket) {
        const { ending, to } = (await this.#work(ticket)).progress;
        if (!ending?.warm) return;
        ticket = await this.#nextTicket(ticket.job.warmMs + patienceMs, this.#staysIdle(ticket.job, to));
      }
    } finally {
      await this.#family.end();
    }
  }

  async #nextTicket(waitMs: number, mayWait: () => boolean): Promise<Ticket | undefined> {
    const deadline = performance.now() + waitMs;
    while (performance.now() < deadline && existsSync(this.folder.path) && mayWait()) {
      if (existsSync(this.folder.ticket.path)) return this.folder.ticket.read();
      await sleep(idlePollMs);
    }
    return undefined;
  }

  /** A session that goes back to work by itself is no longer part of any run, and must end. */
  #staysIdle(job: Job, from: number): () => boolean {
    const translator = drivers[job.program.driver].translator(job);
    let position = from;
    return () => {
      const bytes = readRange(this.folder.stdout, position, 1024 * 1024);
      position += bytes.length;
      translator.read(bytes.toString());
      return !translator.started && this.#agent?.exit === undefined;
    };
  }

  async #work({ job, prompt, server }: Ticket): Promise<Turn> {
    const turn = Turn.begin(this.folder, job);
    this.folder.ticket.remove();
    const input = drivers[job.program.driver].input(prompt);
    this.#agent?.send(input);
    const agent = (this.#agent ??= new Agent(this.folder, job, input));
    await Promise.all([this.#follow(turn, job, agent), this.#send(turn, job, server)]);
    return turn;
  }

  async #follow(turn: Turn, job: Job, agent: Agent): Promise<void> {
    while (!turn.outcome && !agent.exit) await (turn.advance() ? yieldToIo() : sleep(pollMs));
    const offersWarmth = job.warmMs > 0 && drivers[job.program.driver].staysWarm && turn.outcome === 'succeeded';
    if (offersWarmth && !agent.exit && !this.#hasBackgroundWork()) {
      turn.close({ warm: true });
      return;
    }
    agent.closeInput();
    await waitFor(partingMs, () => agent.exit !== undefined);
    // The run frees its workspace as it ends, so nothing may still be at work there.
    const wasKilled = agent.exit?.status === null;
    if (!wasKilled) await waitFor(flushMs, () => this.#family.isGone());
    await this.#family.end(wasKilled ? 0 : graceMs);
    turn.close({ exit: agent.exit });
  }

  /** Claude Code gives each shell command a session of its own, and keeps its MCP servers in ours. */
  #hasBackgroundWork(): boolean {
    return this.#family.census().members.some(({ session }) => session !== this.self.pid);
  }

  async #send(turn: Turn, job: Job, server: Ticket['server']): Promise<void> {
    const ledger = new Runledger({ ...server, retryMs: 2000 });
    for (let sent = 0; !turn.progress.ending || sent < turn.progress.bytes;) {
      const { bytes } = turn.progress;
      try {
        await (sent < bytes ? deliver(ledger, this.folder, job.binding.runId, bytes) : sleep(pollMs));
        sent = bytes;
      } catch (error) {
        // Work that cannot be recorded must not go on. An outage is only waited out.
        if (isRefusal(error) || !existsSync(this.folder.path)) throw error;
        await sleep(500);
      }
    }
  }
}
