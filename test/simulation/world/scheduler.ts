import type { Dice } from '../dice.js';

/** Whoever a routine belongs to. The routines of the dead are never woken again. */
export interface Actor {
  readonly name: string;
  readonly alive: boolean;
}

/** A tick that is queued from a promise runs once every promise that can settle has. No real time passes. */
const quiescence = (): Promise<void> => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));

/** Runs one routine at a time, until it waits for a turn or is stalled. So the seed alone decides the order. */
export class Scheduler {
  private waiting: { taskId: string; actor: Actor; wake: () => void }[] = [];
  private stalled: { untilStep: number; wake: () => void }[] = [];
  private step = 0;

  constructor(private readonly onError: (error: unknown) => void) {}

  launch(routine: () => Promise<unknown>): void {
    routine().catch(this.onError);
  }

  /** Resolves once the routine, and all that it set going, has ended or is waiting. */
  run(routine: () => Promise<unknown>): Promise<void> {
    this.launch(routine);
    return quiescence();
  }

  turn(taskId: string, actor: Actor): Promise<void> {
    return new Promise((wake) => this.waiting.push({ taskId, actor, wake }));
  }

  stall(steps: number): Promise<void> {
    return new Promise((wake) => this.stalled.push({ untilStep: this.step + steps, wake }));
  }

  /** False if no routine of the task is waiting for a turn. */
  giveTurn(taskId: string, dice: Dice): boolean {
    const ready = this.waiting.filter((routine) => routine.taskId === taskId && routine.actor.alive);
    if (ready.length === 0) return false;
    const chosen = dice.pick(ready);
    this.waiting = this.waiting.filter((routine) => routine !== chosen && routine.actor.alive);
    chosen.wake();
    return true;
  }

  /** Lets go of what was stalled until now. */
  async endStep(): Promise<void> {
    this.step++;
    const due = this.stalled.filter(({ untilStep }) => untilStep < this.step);
    this.stalled = this.stalled.filter((stall) => !due.includes(stall));
    for (const { wake } of due) await this.run(async () => wake());
  }

  async endStalls(): Promise<void> {
    while (this.stalled.length > 0) await this.endStep();
  }
}
