export { activateRules, listRules } from './activation.js';
export { runCase } from './cases/run.js';
export { readCase } from './cases/save.js';
export { explainTask } from './explain.js';
export { readTaskAt } from './moment.js';
export { Replayer, replayEntries, type Replayed } from './replay.js';
export { entriesOf } from './steps.js';
export { diffRules, replayTasks } from './survey.js';
