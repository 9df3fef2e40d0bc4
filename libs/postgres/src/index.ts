export { type EmbeddedPostgres, startEmbedded } from './embedded/start.js';
export { migrate } from './migrate.js';
export { createPool, transaction } from './pool.js';
export { SetupError } from './setup-error.js';
export { isUnavailable } from './unavailable.js';
