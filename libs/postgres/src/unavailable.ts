import { types } from 'node:util';
import { errorCode } from './error-code.js';

const UNAVAILABLE_STATES = [
  /^08(?!P01)...$/, // connection exceptions; a protocol violation is the caller's bug
  /^53...$/, // out of disk, memory or connections
  /^57...$/, // cancelled, shutting down, crashed or starting up
  /^58...$/, // the server's own I/O failed
  /^25006$/, // read-only, as after a failover
  /^25P0[34]$/, // the session was ended for holding a transaction too long
  /^55P03$/, // lock timeout
];

const NETWORK_CODES = new Set([
  'EAI_AGAIN',
  'ECONNABORTED',
  'ECONNREFUSED',
  'ECONNRESET',
  'EHOSTUNREACH',
  'ENETDOWN',
  'ENETUNREACH',
  'ENOTFOUND',
  'EPIPE',
  'ETIMEDOUT',
]);

// The driver gives these no code.
const DRIVER_MESSAGES = [
  'Connection terminated',
  'Client has encountered a connection error',
  'Client was closed',
  'Cannot use a pool after calling end',
  'Query read timeout',
  'timeout exceeded when trying to connect',
  'timeout expired',
];

/** Whether the database could not be reached or could not serve, so that the same request may succeed later. */
export function isUnavailable(error: unknown): boolean {
  if (!types.isNativeError(error)) return false;
  const code = errorCode(error);
  if (code === undefined) return DRIVER_MESSAGES.some((message) => error.message.startsWith(message));
  // A Unix socket that is gone fails with ENOENT, which says nothing about the database when it comes from a file.
  if ('syscall' in error && error.syscall === 'connect') return true;
  return NETWORK_CODES.has(code) || UNAVAILABLE_STATES.some((state) => state.test(code));
}
