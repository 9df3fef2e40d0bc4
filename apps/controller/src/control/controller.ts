import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { sleep } from '@runledger/client/http/waiting.js';
import { limits } from '@runledger/protocol/limits.js';
import { isFenced, isRefusal } from '../refusal.js';
import { fileName } from '../state/files.js';
import { Seat } from '../state/seat.js';
import { adopt, clearFenced } from './adopt.js';
import { type Context, messageOf } from './context.js';
import { endFinalizer, finalize, mayFinalize } from './finalize.js';
import { launch, type Work } from './launch.js';
import { checkpointWarm, retire } from './retire.js';

const patrolMs = 1000;
const relistMs = 250;
const afterErrorMs = 3000;
const detachMs = 10_000;

/** Asks the ledger for work, and looks after seats. All that it must remember is in them, so it can be killed. */
export class Controller {
  readonly #seats: string;
  /** By the seat's name. */
  readonly #busy = new Map<string, { seat: Seat; done: Promise<void> }>();
  readonly #reported = new Set<string | undefined>();
  #wake = (): void => undefined;

  constructor(private readonly context: Context) {
    const { stateDir } = context.settings;
    this.#seats = join(stateDir, 'seats');
    for (const path of [this.#seats, join(stateDir, 'unfinalized')]) mkdirSync(path, { recursive: true, mode: 0o700 });
  }

  /** Returns at a shutdown, saying whether the ledger heard of all that was left running. */
  async run(): Promise<boolean> {
    await Promise.all([this.#patrol(), this.#takeWork()]);
    return Promise.race([this.#detach(), sleep(detachMs).then(() => false)]);
  }

  async #detach(): Promise<boolean> {
    const checkpoint = (seat: Seat): Promise<boolean> => checkpointWarm(this.context, seat);
    const saved = await Promise.all([
      ...this.#idleSeats().map(([, seat]) => checkpoint(seat)),
      ...[...this.#busy.values()].map(({ seat, done }) => done.then(() => checkpoint(seat))),
    ]);
    return saved.every(Boolean);
  }

  async #takeWork(): Promise<void> {
    const { ledger, settings, shutdown } = this.context;
    const isFull = (): boolean =>
      [...this.#busy.values()].filter(({ seat }) => !seat.isWaiting).length >= settings.concurrency;
    for (let passedOver = 0; !shutdown.aborted;) {
      let items: Work[] = [];
      try {
        const query = { agent: settings.agent, waitMs: 20_000, limit: Math.min(limits.pageItems, passedOver + 20) };
        if (!isFull()) ({ items } = await ledger.listWork(query, { signal: shutdown, retryMs: 2000 }));
        if (this.#reported.delete('outage'))
          this.context.tell({ event: 'ledger_back', message: 'The ledger is back.' });
      } catch (error) {
        if (isRefusal(error)) throw error;
        if (error !== shutdown.reason) this.#warnOnce('outage', 'ledger_away', `${messageOf(error)} Waiting for it.`);
      }
      passedOver = items.filter((work) => !isFull() && !this.#begin(work)).length;
      await this.#change();
    }
  }

  /** Waits for a seat to come free, but not for long, since other work may have come due. */
  #change(): Promise<unknown> {
    return new Promise((resolve) => {
      this.#wake = () => resolve(undefined);
      setTimeout(this.#wake, relistMs);
    });
  }

  #begin(work: Work): boolean {
    const name = fileName(work.taskId);
    if (this.#busy.has(name) || this.context.shutdown.aborted) return false;
    const seat = this.#seat(name, (path) => Seat.open(path));
    if (!seat || seat.record.attempt || seat.record.finalizer) return false;
    if (work.kind === 'finalization' && !mayFinalize(this.context, work)) {
      const message = `${work.runId ?? ''} waits for another controller to finalize it. If that one is gone, see --take-over.`;
      this.#warnOnce(work.runId, 'finalization_elsewhere', message, work.taskId);
      return false;
    }
    this.#occupy(name, seat, () => (work.kind === 'run' ? launch : finalize)(this.context, seat, work));
    return true;
  }

  #warnOnce(key: string | undefined, event: string, message: string, taskId?: string): void {
    if (!this.#reported.has(key)) this.context.tell({ event, message, taskId, warning: true });
    this.#reported.add(key);
  }

  #occupy(name: string, seat: Seat, job: () => Promise<unknown>): void {
    const done = this.#attend(seat, job).finally(() => {
      this.#busy.delete(name);
      this.#wake();
    });
    this.#busy.set(name, { seat, done });
  }

  /** After an error the seat stays as it is, and the patrol takes it up as if this controller had been restarted. */
  async #attend(seat: Seat, job: () => Promise<unknown>): Promise<void> {
    const { tell, shutdown } = this.context;
    const warn = (event: string, message: string): void =>
      tell({ event, message, taskId: seat.record.taskId, runId: seat.record.attempt?.run?.id, warning: true });
    try {
      await job().catch((error: unknown) => {
        if (!isFenced(error)) throw error;
        seat.note({ fenced: true });
        warn('fenced', `Left the run and its processes alone. ${messageOf(error)}`);
      });
      if (!seat.record.attempt && !seat.record.runner && !seat.record.finalizer) seat.remove();
    } catch (error) {
      if (error !== shutdown.reason) warn('error', messageOf(error));
      await sleep(afterErrorMs, shutdown);
    }
  }

  /** One seat that cannot be read must not keep the others from being looked after. */
  #seat(name: string, get: (path: string) => Seat | undefined): Seat | undefined {
    const path = join(this.#seats, name);
    try {
      return get(path);
    } catch (error) {
      this.#warnOnce(path, 'seat_unreadable', `Cannot use ${path}. ${messageOf(error)}`);
      return undefined;
    }
  }

  /** The seats that nobody else owns, and that no job of this controller is using. */
  #idleSeats(): [string, Seat][] {
    return readdirSync(this.#seats).flatMap((name): [string, Seat][] => {
      const seat = this.#busy.has(name) ? undefined : this.#seat(name, (path) => Seat.take(path));
      return seat ? [[name, seat]] : [];
    });
  }

  async #patrol(): Promise<void> {
    const { settings, shutdown } = this.context;
    while (!shutdown.aborted) {
      let room = settings.concurrency;
      const warmSince = ([, seat]: [string, Seat]): number => seat.record.warm?.since ?? 0;
      for (const [name, seat] of this.#idleSeats().sort((a, b) => warmSince(b) - warmSince(a))) {
        const { attempt, warm, finalizer } = seat.record;
        const isWarm =
          !attempt && !finalizer && warm && seat.runnerIsAlive && Date.now() - warm.since < settings.warmMs;
        if (isWarm && room-- > 0) continue;
        if (attempt?.fenced && seat.family()?.isGone() === false) continue;
        this.#occupy(name, seat, () => this.#recover(seat));
      }
      await sleep(patrolMs, shutdown);
    }
  }

  async #recover(seat: Seat): Promise<void> {
    const { attempt, taskId, finalizer } = seat.record;
    if (finalizer) await endFinalizer(seat);
    else if (attempt?.fenced) await clearFenced(this.context, seat, attempt);
    else if (attempt && taskId !== undefined) await adopt(this.context, seat, taskId, attempt);
    else if (!(await retire(this.context, seat))) throw new Error('An idle session could not be ended.');
  }
}
