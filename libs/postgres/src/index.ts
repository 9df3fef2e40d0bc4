export { type EmbeddedPostgres, startEmbedded } from './embedded/start.js';
export { errorCode } from './error-code.js';
export { holdJob, rest, type Lease } from './lease.js';
export { migrate } from './migrate.js';
export { createPool, poolOfOne, transaction } from './pool.js';
export { SetupError } from './setup-error.js';
export { isUnavailable } from './unavailable.js';
