import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, lstatSync, type Stats } from 'node:fs';
import { copyFile, mkdir, readdir, readlink, rename, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';

/** Makes the workspace hold the pack's files, and returns how many it had to copy. Other files are left alone. */
export async function stagePack(pack: string, workspace: string): Promise<number> {
  let copied = 0;
  for (const name of await readdir(pack)) {
    const [from, to] = [join(pack, name), join(workspace, name)];
    const [wanted, found] = [lstatSync(from), lstatSync(to, { throwIfNoEntry: false })];
    if (wanted.isDirectory()) {
      // A link in its place would lead the copy out of the workspace.
      if (found && !found.isDirectory()) throw new Error(`${to} is in the way of the pack's folder of that name.`);
      await mkdir(to, { recursive: true });
      copied += await stagePack(from, to);
    } else if (!wanted.isFile() && !wanted.isSymbolicLink()) {
      throw new Error(`${from} is not a file, a folder or a link.`);
    } else if (!found || !(await isSame(from, wanted, to, found))) {
      await replace(from, wanted, to, workspace);
      copied++;
    }
  }
  return copied;
}

async function isSame(from: string, wanted: Stats, to: string, found: Stats): Promise<boolean> {
  if (wanted.mode !== found.mode || wanted.size !== found.size) return false;
  const read = wanted.isSymbolicLink() ? (path: string) => readlink(path) : digest;
  const [expected, actual] = await Promise.all([read(from), read(to)]);
  return expected === actual;
}

async function digest(path: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}

/** Renaming never writes through a link, and shows no agent half a file. */
async function replace(from: string, wanted: Stats, to: string, folder: string): Promise<void> {
  const temporary = join(folder, `.runledger-${randomUUID()}`);
  try {
    await (wanted.isSymbolicLink() ? symlink(await readlink(from), temporary) : copyFile(from, temporary));
    await rename(temporary, to);
  } finally {
    await rm(temporary, { force: true });
  }
}
