export * from './context.js';
export { decide, needsContext, type Outcome } from './decide/decide.js';
export type { Proposal } from './decide/draft.js';
export { evolve } from './evolve/evolve.js';
export * from './records/command.js';
export type * from './records/decision.js';
export * from './records/entry.js';
export type * from './records/mirror.js';
export type * from './records/observation.js';
export * from './rules.js';
export { dependencyState } from './rules/relations.js';
export { statusOf } from './rules/status.js';
export { workspaceHolder } from './rules/stop-proof.js';
export type { Input } from './state/owed.js';
export { isLive, type RunState } from './state/run.js';
export {
  describedAt,
  exists,
  findRun,
  initialState,
  isClosed,
  needsCycleCheck,
  newestRun,
  type TaskState,
} from './state/task.js';
export type { Time } from './time.js';
export { revisionsOf, type Mark, type Verdict } from './verdict.js';
export { obstacle } from './view/obstacle.js';
export { pendingWork, wakeAt, type Work } from './view/schedule.js';
export { verdicts } from './view/verdicts.js';
export { secondOpinion } from './view/second-opinion.js';
export { view } from './view/view.js';
