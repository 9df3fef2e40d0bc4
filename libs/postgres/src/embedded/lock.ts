import { spawnSync } from 'node:child_process';
import { constants } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from '../error-code.js';
import { SetupError } from '../setup-error.js';

const RETRY_DELAY_MS = 50;
const DARWIN_O_EXLOCK = 0x20;
const FLOCK_BUSY_STATUS = 1;

/**
 * Takes the kernel's lock on a folder, or gives `undefined` if it is still held after `waitMs`. The lock lasts until
 * the handle and every copy that a child inherited are closed, however their processes end.
 */
export async function lockFolder(dir: string, waitMs: number): Promise<FileHandle | undefined> {
  const deadline = performance.now() + waitMs;
  for (;;) {
    const handle = await (process.platform === 'darwin' ? openLocked(dir) : openAndLock(dir));
    if (handle || performance.now() >= deadline) return handle;
    await sleep(RETRY_DELAY_MS);
  }
}

// Node has no flock(2). The lock belongs to the open file, so it stays with us when the command exits.
async function openAndLock(dir: string): Promise<FileHandle | undefined> {
  const handle = await open(dir, 'r');
  const { status, error, stderr } = spawnSync('flock', ['-n', '3'], {
    stdio: ['ignore', 'ignore', 'pipe', handle.fd],
    env: { PATH: `${process.env.PATH ?? ''}:/usr/bin:/bin` },
    encoding: 'utf8',
  });
  if (status === 0) return handle;
  await handle.close();
  if (status === FLOCK_BUSY_STATUS) return undefined;
  throw new SetupError(
    `Could not lock ${dir}: ${error?.message ?? stderr.trim()}. ` +
      'Install flock (from util-linux) and keep the data folder on a local disk, or set DATABASE_URL.',
  );
}

async function openLocked(dir: string): Promise<FileHandle | undefined> {
  try {
    return await open(dir, constants.O_RDONLY | constants.O_NONBLOCK | DARWIN_O_EXLOCK);
  } catch (error) {
    if (errorCode(error) === 'EAGAIN') return undefined;
    throw error;
  }
}
