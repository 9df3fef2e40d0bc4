import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { beforeAll, expect, it } from '@jest/globals';
import { collect } from '../../libs/client/src/testing/mock-server.js';
import { type Setting, sharedServer } from '../cli/testing/ledger.js';

let setting: Setting;
beforeAll(async () => void (setting = await sharedServer()));

it.each([
  ['record-run.js', 'node'],
  ['record-run.sh', 'sh'],
  ['record_run.py', 'python3'],
])('%s records the run, and fails with a bad token', async (file, program) => {
  const { me, ledger, tenant } = setting();
  const { token } = await ledger.createToken({ role: 'controller', name: 'example', tenant });
  const example = (RUNLEDGER_TOKEN: string) =>
    me.launch(program, [resolve('doc/examples', file)], { env: { RUNLEDGER_TOKEN } }).ended;

  const outcome = await example(token);
  expect(outcome).toEqual({ status: 0, stdout: expect.stringMatching(/^\S+ done\n$/), stderr: '' });
  const { runs } = await ledger.getTask(outcome.stdout.split(' ')[0]);
  const events = (await collect(ledger.allRunEvents(runs[0].id))).flatMap(({ payload }) => payload?.prpEvent ?? []);
  expect(events.map(({ eventType, payload }) => [eventType, payload.text ?? payload.summary])).toEqual([
    ['turn.started', undefined],
    ['item.completed', 'Hello!'],
    ['run.result.proposed', 'Said hello.'],
    ['run.terminal', undefined],
  ]);
  expect(await example('wrong')).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('401') });
});

it('is the example that the manual shows', () => {
  expect(readFileSync('doc/sdk.md', 'utf8')).toContain(readFileSync('doc/examples/record-run.js', 'utf8'));
});
