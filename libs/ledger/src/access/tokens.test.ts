import { generateKeyPairSync } from 'node:crypto';
import { expect, it, jest } from '@jest/globals';
import { LogUnavailableError, startPosition } from '@runledger/log';
import { RunnerTokens, type Ledger } from '../index.js';
import { accepted, caller, twoLedgers } from '../testing/ledgers.js';

const grant = { tenant: 'default', taskId: 't1', runId: 'r1', attempt: 1, issuer: 'token-1' };
const signerOf = (ledger: Ledger) => RunnerTokens.open(ledger.tokens, generateKeyPairSync('ed25519').privateKey);

it('keeps no secret in the log', async () => {
  const { log, one, open } = await twoLedgers();
  const { id, token } = accepted(await one.tokens.issue(caller.author, { role: 'operator', name: 'On call' }));
  const later = await open();
  await later.freshSettings();
  expect(later.tokens.find(token)).toMatchObject({ id, role: 'operator' });
  const everything = await log.readAll({ after: startPosition, limit: 100, maxBytes: Infinity });
  expect(JSON.stringify(everything)).not.toContain(token.slice(3));
});

it('does not bring a revoked secret back when it is issued again, as admin.token is at each start', async () => {
  const { one, other } = await twoLedgers();
  const request = { role: 'admin', name: 'admin.token' } as const;
  const { id, token } = accepted(await one.tokens.issue(caller.author, request));
  await one.tokens.revoke(caller.author, id);
  expect(await other.tokens.issue(caller.author, request, token)).toMatchObject({ id, revokedAt: expect.any(String) });
});

it('fails rather than trust tokens that it cannot refresh', async () => {
  const { log, one } = await twoLedgers();
  jest.spyOn(log, 'load').mockRejectedValueOnce(new LogUnavailableError('Unreachable'));
  await expect(one.freshSettings()).rejects.toThrow(LogUnavailableError);
  await expect(one.freshSettings()).resolves.toBeUndefined();
});

it("accepts the runner tokens of every process of its log, and of no other log's", async () => {
  const [{ one, other }, elsewhere] = [await twoLedgers(), await twoLedgers()];
  const token = (await signerOf(one)).issue(grant);
  expect((await signerOf(other)).find(token)).toEqual(grant);
  expect((await signerOf(elsewhere.one)).find(token)).toBeUndefined();
});
