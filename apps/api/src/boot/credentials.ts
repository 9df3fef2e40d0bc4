import { createPrivateKey, generateKeyPairSync, randomUUID, type KeyObject } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ledgerAuthor } from '@runledger/domain';
import { newSecret, RunnerTokens, type Grant, type Ledger } from '@runledger/ledger';
import { SetupError } from '@runledger/postgres';

/** Makes the data folder's admin token and signing key if they are missing, and tells the log of both. */
export async function openCredentials(
  ledger: Ledger,
  dataDir: string,
): Promise<{ runnerTokens: RunnerTokens; firstStart: boolean; admin: Grant | undefined }> {
  const tokenFile = join(dataDir, 'admin.token');
  const firstStart = !existsSync(tokenFile);
  const secret = (await secretFile(tokenFile, () => `${newSecret()}\n`)).trim();
  if (!/^rl_[\w-]{43}$/.test(secret))
    throw new SetupError(`${tokenFile} does not hold a token. Delete it, and a new one is made.`);
  await ledger.tokens.issue(ledgerAuthor, { role: 'admin', name: 'admin.token' }, secret);

  const keyFile = join(dataDir, 'runner-tokens.key');
  const key = await secretFile(keyFile, () =>
    generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' }).toString(),
  );
  return {
    runnerTokens: await RunnerTokens.open(ledger.tokens, parseKey(keyFile, key)),
    firstStart,
    admin: ledger.tokens.find(secret),
  };
}

function parseKey(file: string, pem: string): KeyObject {
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyType === 'ed25519') return key;
  } catch {
    // Reported below, like a key of another kind.
  }
  throw new SetupError(`${file} does not hold an Ed25519 key. Delete it, and a new one is made.`);
}

/** The file appears whole or not at all, and of two processes that make it at once, both read the winner's. */
export async function secretFile(path: string, make: () => string): Promise<string> {
  if (!existsSync(path)) {
    const draft = `${path}.${randomUUID()}`;
    await writeFile(draft, make(), { mode: 0o600, flush: true });
    await link(draft, path)
      .catch((error: unknown) => {
        if (!existsSync(path)) throw error;
      })
      .finally(() => rm(draft));
  }
  return readFile(path, 'utf8');
}
