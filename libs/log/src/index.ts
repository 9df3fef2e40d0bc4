export * from './chain.js';
export { NotAnErasureError, UnknownFormatError } from './guards.js';
export { type WantedLog, WrongLogError } from './identity.js';
export * from './log.js';
export * from './memory-log.js';
export * from './open.js';
export * from './postgres/postgres-log.js';
export * from './record.js';
export * from './stream-name.js';
