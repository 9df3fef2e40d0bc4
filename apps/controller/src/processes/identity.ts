import { readFileSync, readlinkSync } from 'node:fs';

/** A pid can be used again. With its fingerprint it names one process for ever. */
export interface Identity {
  pid: number;
  fingerprint: string;
}

export interface Process extends Identity {
  parent: number;
  session: number;
  startTicks: number;
}

const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
/** Pids and start times mean something only within one boot and one pid namespace. */
const epoch = `${boot}:${readlinkSync('/proc/self/ns/pid').replace(/\D/g, '')}:`;

/** Undefined if the process has gone, or keeps that file from this user. */
export function readProcessFile(pid: number, name: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch (error) {
    // Any other failure, such as running out of descriptors, must not pass for absence.
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].some((code) => hasCode(error, code))) return undefined;
    throw error;
  }
}

export const hasCode = (error: unknown, code: string): boolean =>
  typeof error === 'object' && error !== null && 'code' in error && error.code === code;

/** Undefined for a process that can no longer act. */
export function inspect(pid: number): Process | undefined {
  const stat = readProcessFile(pid, 'stat');
  if (stat === undefined) return undefined;
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const field = (index: number): number => Number(fields[index]);
  const threads = field(17);
  if (threads <= 1 && (fields[0] === 'Z' || fields[0] === 'X')) return undefined;
  return { pid, fingerprint: `${epoch}${field(19)}`, parent: field(1), session: field(3), startTicks: field(19) };
}

export function identify(pid: number | undefined): Identity | undefined {
  const found = pid === undefined ? undefined : inspect(pid);
  return found && { pid: found.pid, fingerprint: found.fingerprint };
}

export function ownIdentity(): Identity {
  const identity = identify(process.pid);
  if (!identity) throw new Error('/proc does not show this process.');
  return identity;
}

export const isAlive = ({ pid, fingerprint }: Identity): boolean => inspect(pid)?.fingerprint === fingerprint;

export const isOfThisBoot = ({ fingerprint }: Identity): boolean => fingerprint.startsWith(boot);

/** Infinity for a process of another epoch, whose descendants cannot be here. */
export const startTicksOf = ({ fingerprint }: Identity): number =>
  fingerprint.startsWith(epoch) ? Number(fingerprint.slice(epoch.length)) : Infinity;
