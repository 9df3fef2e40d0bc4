import { expect, it } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { readClaims } from '../../apps/controller/src/bridge/calls.js';
import { temporaryFolder } from '../support/server.js';

const bridge = fileURLToPath(new URL('../../dist/apps/controller/src/bridge/main.js', import.meta.url));

it('offers three tools, and records only a valid call', async () => {
  const calls = join(temporaryFolder(), 'calls');
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [bridge, calls] }));
  try {
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['finish', 'block', 'ask']);
    const isRefused = async (name: string, input: Record<string, unknown>) =>
      (await client.callTool({ name, arguments: input })).isError === true;
    expect([
      await isRefused('ask', { question: 'Why?\n' }),
      await isRefused('finish', { summary: 'Drafted', needsReview: true, artifacts: ['draft.md'] }),
      await isRefused('finish', { summary: ' ' }),
      await isRefused('block', { reason: 'No action is named' }),
    ]).toEqual([false, false, true, true]);
  } finally {
    await client.close();
  }
  expect(readClaims(readFileSync(calls, 'utf8'))).toEqual({
    questions: ['Why?'],
    outcome: {
      summary: 'Drafted',
      disposition: 'needs_review',
      criteria: {},
      artifacts: [{ kind: 'file', ref: 'draft.md' }],
    },
  });
});
