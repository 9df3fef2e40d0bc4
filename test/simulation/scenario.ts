import { completePolicy, type BodyOf, type Policy } from '@runledger/protocol';
import { Dice } from './dice.js';

export const agents = ['ada', 'bob'];

const usualWeights = {
  work: 60,
  follow: 6,
  claim: 4,
  message: 3,
  retry: 3,
  stop: 1,
  pause: 1,
  resume: 1,
  status: 1.5,
  assign: 1,
  depend: 1,
  attest: 0.5,
  wait: 2,
  timer: 2,
  crash_api: 1,
  crash_controller: 3,
  recover: 1.5,
  haunt: 1,
  blunder: 1,
};
export type Move = keyof typeof usualWeights;

/** A step has dice of its own, so that removing one leaves the others much as they were. That is what shrinks. */
export interface Step {
  move: Move;
  taskId: string;
  seed: number;
  /** Whether the network and the store may misbehave during it. */
  faulty: boolean;
}

export type Temper = ReturnType<typeof chooseTemper>;

export interface Scenario {
  seed: number;
  policy: Policy;
  tasks: (BodyOf<'createTask'> & { id: string })[];
  temper: Temper;
  steps: Step[];
}

export function scenarioOf(seed: number): Scenario {
  const dice = new Dice(new Dice(seed).word());
  const tasks = chooseTasks(dice);
  const steps = chooseSteps(dice, tasks);
  return { seed, policy: choosePolicy(dice), tasks, temper: chooseTemper(dice), steps };
}

function choosePolicy(dice: Dice): Policy {
  return completePolicy({
    provider: { maxAttempts: dice.pick([1, 2, 3, 3]), retryDelayMs: dice.pick([0, 30_000]) },
    task: { maxAutomaticRuns: dice.pick([0, 1, 1, 2, 10]), failedRunStatus: dice.pick(['blocked', 'in_review']) },
    resume: { window: dice.pick([1, 2, 32, 32]), skipUnstartedFollowUps: dice.chance(0.8) },
    replacement: { drivers: dice.chance(0.9) ? ['codex'] : [], delayMs: dice.pick([0, 30_000]) },
    finalization: {
      maxFailures: dice.pick([1, 1, 2, 3]),
      contentionDelaysMs: dice.pick([[], [120_000], [120_000, 600_000]]).slice(),
      retrySavedResult: dice.chance(0.8),
    },
    controller: { silenceMs: dice.pick([60_000, 1_200_000]) },
  });
}

function chooseTasks(dice: Dice): Scenario['tasks'] {
  const ids = ['t1', 't2', 't3', 't4'].slice(0, dice.pick([1, 1, 2, 2, 2, 3, 4]));
  const sharing = dice.pick([0, 0.7, 1]);
  return ids.map((id, index) => ({
    id,
    title: id,
    assignee: dice.chance(0.95) ? dice.pick(agents) : null,
    workspace: dice.chance(sharing) ? 'shared' : null,
    parent: index > 0 && dice.chance(0.3) ? dice.pick(ids.slice(0, index)) : null,
    blockedBy: ids.slice(0, index).filter(() => dice.chance(0.15)),
    criteria: dice.chance(0.3) ? ['tested'] : [],
  }));
}

/** Mostly probabilities. Each seed leans hard one way or another, which reaches further than an even mix would. */
function chooseTemper(dice: Dice) {
  return {
    networkFault: dice.pick([0, 0.03, 0.12]),
    storeFault: dice.pick([0, 0.01, 0.04]),
    stall: dice.pick([0, 0.04, 0.15]),
    clockSkewMs: dice.pick([0, 0, -1500, 1500]),
    /** How many moves of its work a task gets in one step. A fast pace reaches later runs. */
    pace: dice.pick([1, 1, 2, 4]),
    bootFailure: dice.pick([0, 0.1, 0.4]),
    processDeath: dice.pick([0, 0.1, 0.35]),
    finalizationFailure: dice.pick([0.2, 0.9]),
    checkpoint: dice.pick([0, 0.6, 1, 1]),
    action: dice.pick([0, 0.4, 0.8]),
    completion: dice.pick([0, 0.3, 0.7]),
    remote: dice.pick([0, 0, 0.5]),
    legacy: dice.pick([0, 0, 0, 0.5]),
    controllerFinalizes: dice.pick([0, 0.5, 1]),
  };
}

function chooseSteps(dice: Dice, tasks: Scenario['tasks']): Step[] {
  const weights = { ...usualWeights };
  for (const move of Object.keys(weights) as Move[]) if (move !== 'work') weights[move] *= dice.pick([0, 0, 1, 3]);
  let task = tasks[0];
  return Array.from({ length: dice.between(10, 60) }, () => {
    // Staying with one task for a while is what makes requests meet.
    if (dice.chance(0.3)) task = dice.pick(tasks);
    return { move: dice.weighted(weights), taskId: task.id, seed: dice.word(), faulty: true };
  });
}
