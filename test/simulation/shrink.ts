import { describeSetting } from './history.js';
import { scenarioOf, type Scenario } from './scenario.js';
import { play } from './simulate.js';

const maxTrials = 3000;

/** Smaller scenarios, the boldest first. */
function* reductions(scenario: Scenario): Generator<Scenario> {
  const { steps, tasks } = scenario;
  for (const { id } of tasks.length > 1 ? tasks : []) {
    const others = tasks
      .filter((task) => task.id !== id)
      .map((task) => ({
        ...task,
        parent: task.parent === id ? null : task.parent,
        blockedBy: task.blockedBy?.filter((other) => other !== id),
      }));
    yield { ...scenario, tasks: others, steps: steps.filter(({ taskId }) => taskId !== id) };
  }
  for (let size = steps.length; size >= 1; size = Math.floor(size / 2)) {
    for (let start = steps.length - size; start >= 0; start -= size) {
      const chunk = steps.slice(start, start + size);
      yield { ...scenario, steps: steps.toSpliced(start, size) };
      if (!chunk.some(({ faulty }) => faulty)) continue;
      yield { ...scenario, steps: steps.toSpliced(start, size, ...chunk.map((step) => ({ ...step, faulty: false }))) };
    }
  }
}

/** Takes away tasks, steps and faults for as long as the same invariant still fails. */
export async function shrink(scenario: Scenario, invariant: string): Promise<Scenario> {
  let smallest = scenario;
  let candidates = reductions(smallest);
  for (let trials = 0; trials < maxTrials; trials++) {
    const candidate = candidates.next();
    if (candidate.done) break;
    if ((await play(candidate.value)).failure?.invariant !== invariant) continue;
    smallest = candidate.value;
    candidates = reductions(smallest);
  }
  return smallest;
}

/** All that a person needs to understand and repeat a seed's failure. */
export async function explain(seed: number, invariant: string): Promise<string> {
  const whole = scenarioOf(seed);
  const scenario = await shrink(whole, invariant);
  const history = describeSetting(scenario);
  const { failure } = await play(scenario, { history });
  return [
    `Seed ${seed} breaks ${invariant}.`,
    `Repeat it with: npm run simulate -- --seed ${seed}`,
    `Its history, shrunk from ${whole.steps.length} steps to ${scenario.steps.length}:`,
    ...history.map((line) => `  ${line}`),
    `${invariant}: ${failure?.detail}`,
  ].join('\n');
}
