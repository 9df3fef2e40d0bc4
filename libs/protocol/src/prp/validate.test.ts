import { describe, expect, it } from '@jest/globals';
import { describeConformance, listConformanceFiles, readConformanceFile } from '../testing/conformance.js';
import { checkPrpEvent } from './validate.js';

const event = (fields: object = {}) => ({
  schema: 'paperclip.prp.event.v1',
  schemaVersion: 1,
  sourceEventId: 'e1',
  sourceSeq: 1,
  sourceInstanceId: 'runner1',
  sourceKind: 'runner',
  runId: 'r1',
  eventType: 'item.delta',
  priority: 1,
  emittedAt: '2027-01-02T03:04:05Z',
  payload: {},
  ...fields,
});

const receipt = { schema: 'paperclip.prp.semantic_tool.v1', schemaVersion: 1, operationId: 'o', callId: 'c' };
const tool = (eventType: string, fields: object) => ({
  eventType,
  payload: { semantic_tool: { ...receipt, ...fields } },
});

function faultyField(value: unknown) {
  const check = checkPrpEvent(value);
  return check.ok ? null : check.detail.split(':')[0];
}

describe('checkPrpEvent', () => {
  it('returns the very object, unknown fields and all', () => {
    const value = event(JSON.parse('{"eventType":"new.kind","extra":1,"payload":{"__proto__":1}}'));
    const check = checkPrpEvent(value);
    expect(check.ok && check.event).toBe(value);
  });

  it.each([
    { schema: 'paperclip.prp.event.v2', schemaVersion: 2, eventType: 'run.terminal', payload: { channel: 'new' } },
    { payload: { channel: 'final', providerPhase: '', providerMethod: 'm' } },
    { eventType: 'constructor' },
    { eventType: 'mcp_app.tool_input' },
    tool('semantic_tool.input', { phase: 'input' }),
    tool('semantic_tool.reconciled', { phase: 'reconciled' }),
    tool('mcp_app.tool_result', { phase: 'result' }),
  ])('accepts %j', (fields) => {
    expect(faultyField(event(fields))).toBeNull();
  });

  it.each([
    ['schema', { schema: 'paperclip.prp.event.v9' }],
    ['schemaVersion', { schemaVersion: 2 }],
    ['sourceSeq', { sourceSeq: 0 }],
    ['runId', { runId: undefined }],
    ['sourceEventId', { sourceEventId: 'a\0' }],
    ['turnId', { turnId: '\ud83d' }],
    ['emittedAt', { emittedAt: '2027-02-30T00:00:00Z' }],
    ['payload', { payload: [] }],
    ['payload.channel', { payload: { channel: 'new' } }],
    ['payload.providerPhase', { payload: { providerPhase: 1 } }],
    ['payload.providerMethod', { payload: { providerMethod: null } }],
    ['payload.schema', { eventType: 'run.terminal' }],
    ['payload.schema', { eventType: 'run.result.proposed' }],
    ['payload.semantic_tool.phase', tool('semantic_tool.result', { phase: 'input' })],
    ['payload.semantic_tool.callId', tool('semantic_tool.input', { phase: 'input', callId: '' })],
    ['payload.semantic_tool.operationId', tool('semantic_tool.input', { phase: 'input', operationId: undefined })],
    ['payload.semantic_tool.schemaVersion', tool('mcp_app.tool_input', { phase: 'input', schemaVersion: 2 })],
  ])('names %s in %j', (field, fields) => {
    expect(faultyField(event(fields))).toBe(field);
  });

  it('says what is wrong', () => {
    expect([null, event({ schemaVersion: 3 })].map(checkPrpEvent)).toEqual([
      { ok: false, detail: 'event: Invalid input: expected object, received null' },
      { ok: false, detail: 'schemaVersion: 3 does not agree with the schema paperclip.prp.event.v1' },
    ]);
  });
});

describeConformance("Paperclip's replay fixtures", () => {
  it('are accepted, but for the receipt of an unknown version', () => {
    const faults = listConformanceFiles('paperclip/replay', '.json').flatMap((path) => {
      const events: unknown[] = JSON.parse(readConformanceFile(path)).events;
      return events.flatMap((value) => faultyField(value) ?? []).map((field) => `${path} ${field}`);
    });
    expect(faults).toEqual([
      'paperclip/replay/semantic-tool-unsupported-required-version.json payload.semantic_tool.schema',
    ]);
  });
});
