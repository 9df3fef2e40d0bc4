import { expect, it } from '@jest/globals';
import { accepted, event } from '../testing/ledgers.js';
import { prepareEvent } from './prepare.js';

const observed = (eventType: string, payload: object, more = {}) =>
  accepted(prepareEvent(event(1, { eventType, payload, ...more }))).observation;
const action = (signal: string, channel: string, id: string, tool: string) => ({ signal, channel, id, tool });
const tokens = (inputTokens: number, outputTokens: number, more = {}) => ({
  inputTokens,
  outputTokens,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  costUsd: null,
  ...more,
});

it.each([
  ['item.delta', { text: 'words' }, null],
  ['item.completed', { kind: 'agentMessage', item: { text: 'words' } }, null],
  [
    'item.started',
    { kind: 'dynamicToolCall', item: { id: 'c1', name: 'shell' } },
    action('action_started', 'item', 'c1', 'shell'),
  ],
  [
    'item.completed',
    { kind: 'dynamicToolCall', item: { tool_use_id: 'c1' } },
    action('action_receipted', 'item', 'c1', 'dynamicToolCall'),
  ],
  ['item.started', { kind: 'aNewKind' }, action('action_started', 'item', 'runner:r1:1', 'aNewKind')],
  [
    'tool.execution.completed',
    { executionId: 'e1', status: 'failed' },
    action('action_receipted', 'tool', 'e1', 'tool'),
  ],
  ['tool.execution.completed', { executionId: 'e1', status: 'interrupted' }, null],
  ['some.new_type', {}, action('action_started', 'unknown', 'runner:r1:1', 'some.new_type')],
  ['artifact.generated', {}, { signal: 'effect' }],
  ['session.resumed', { providerSessionId: 'p1' }, { signal: 'session', providerSessionId: 'p1' }],
  ['turn.failed', { error: { code: 'lost', message: 'words' } }, { signal: 'error', code: 'lost' }],
  [
    'runtime_request.created',
    { request: { requestId: 'q1', type: 'permission' } },
    { signal: 'request_opened', requestId: 'q1', kind: 'approval' },
  ],
  ['runtime_request.expired', { requestId: 'q1' }, { signal: 'request_closed', requestId: 'q1', resolved: false }],
  ['harness.diagnostic', { code: 'provider_notification_identity', classification: 'stale_turn' }, null],
  [
    'harness.diagnostic',
    { code: 'provider_notification_identity', classification: 'invalid_authority' },
    { signal: 'invalid_authority' },
  ],
  [
    'harness.diagnostic',
    { code: 'codex_resume_usage_snapshot', cumulative: { inputTokens: 3, outputTokens: 4 } },
    { signal: 'usage_baseline', cumulative: tokens(3, 4) },
  ],
  [
    'usage.reported',
    {
      model: 'm',
      cumulative: { inputTokens: 3, outputTokens: -1, providerCostUsd: 0.5 },
      runDelta: { inputTokens: 0, outputTokens: 0 },
    },
    { signal: 'usage', model: 'm', cumulative: tokens(3, 0, { costUsd: 0.5 }), runDelta: null },
  ],
])('tells the rules what they need of %s (%#)', (type, payload, observation) => {
  expect(observed(type, payload)).toEqual(observation);
});

it.each(['free text, not a name', `ghp_${'a'.repeat(36)}`])('keeps "%s" out of permanent data', (name) => {
  expect(observed('tool.execution.started', { executionId: 'e1', name }).tool).toMatch(
    /^(sha256:\w{64}|\[REDACTED\])$/,
  );
});

it('takes no ending from a later version whose payload is open', () => {
  expect(observed('run.terminal', {}, { schema: 'paperclip.prp.event.v2', schemaVersion: 2 })).toBeNull();
});
