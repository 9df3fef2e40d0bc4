import { cases } from './cases.js';
import { explain } from './explain.js';
import { replay } from './replay.js';

export const historyCommands = [explain, replay, cases];
