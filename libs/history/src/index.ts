export { Replayer, replayEntries, type Replayed, type RulesById } from './replay.js';
export { entriesOf } from './steps.js';
