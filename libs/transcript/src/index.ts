export { readTimings } from './timings.js';
export { Transcripts } from './transcripts.js';
