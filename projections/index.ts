import { stuck } from './stuck.js';
import { tasks } from './tasks.js';
import { titles } from './titles.js';
import { usage } from './usage.js';
import { work } from './work.js';

/** The read models that a server keeps. */
export const projections = [tasks, titles, stuck, work, usage];

export { ReadModels } from './engine/read-models.js';
export { stuckCauses, stuckTotals } from './stuck.js';
export { listTasks } from './tasks.js';
export { sumUsage } from './usage.js';
export { listWork } from './work.js';
