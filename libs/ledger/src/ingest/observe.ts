import type { Observation } from '@runledger/domain';
import { runResultSchema, runTerminalSchema, type PrpEvent } from '@runledger/protocol';
import { z } from 'zod';
import { resultIn, textAt, valueAt } from '../streams/texts.js';
import { effectEventTypes, plainEventTypes, textItemKinds } from './event-types.js';
import { identifier } from './identifier.js';
import { observeBaseline, observeUsage } from './observe-usage.js';

/** Raised when the same event would yield other `data`. Stored `data` is never derived again. */
export const extractorVersion = 1;

const criteriaKept = 1000;

type Observer = (event: PrpEvent) => Observation | null;

function idAt(json: unknown, ...path: string[]): string | null {
  const name = textAt(json, ...path);
  return name === null ? null : identifier(name);
}

/** A call with no id can be paired with no receipt, so it falls back on an id that nothing else has. */
const call =
  (
    signal: 'action_started' | 'action_receipted',
    channel: string,
    idPath: string[],
    toolPath: string[] = ['name'],
  ): Observer =>
  ({ payload, itemId, sourceEventId }) => ({
    signal,
    channel,
    id: idAt(payload, ...idPath) ?? identifier(itemId ?? sourceEventId),
    tool: idAt(payload, ...toolPath) ?? channel,
  });

/** A call that was cut short did not report how it ended, so that is no receipt. */
const receipt =
  (channel: string, idPath: string[], toolPath?: string[]): Observer =>
  (event) =>
    event.payload.status === 'interrupted' || event.payload.status === 'cancelled'
      ? null
      : call('action_receipted', channel, idPath, toolPath)(event);

const item =
  (observeAction: Observer): Observer =>
  (event) => {
    const { kind } = event.payload;
    if (kind === 'usage') return observeUsage(event.payload, event.payload.usage);
    const isText = typeof kind === 'string' ? textItemKinds.has(kind) : event.payload.item === undefined;
    return isText ? null : observeAction(event);
  };

const itemCall =
  (observer: Observer): Observer =>
  (event) => {
    const { kind, item: body, status } = event.payload;
    const id = event.itemId ?? textAt(body, 'tool_use_id') ?? textAt(body, 'id');
    return observer({ ...event, payload: { id, status, name: textAt(body, 'name') ?? kind } });
  };

const session: Observer = ({ payload }) => {
  const providerSessionId = idAt(payload, 'providerSessionId');
  return providerSessionId === null ? null : { signal: 'session', providerSessionId };
};

const error =
  (...path: string[]): Observer =>
  ({ payload }) => {
    const code = idAt(payload, ...path);
    return code === null ? null : { signal: 'error', code };
  };

const diagnostic: Observer = ({ payload }) => {
  if (payload.code === 'codex_resume_usage_snapshot') return observeBaseline(payload.cumulative);
  const invalid = payload.code === 'provider_notification_identity' && payload.classification === 'invalid_authority';
  return invalid ? { signal: 'invalid_authority' } : null;
};

const requestOpened: Observer = ({ payload, sourceEventId }) => ({
  signal: 'request_opened',
  requestId: idAt(payload, 'request', 'requestId') ?? identifier(sourceEventId),
  kind: valueAt(payload, 'request', 'type') === 'permission' ? 'approval' : 'question',
});

const requestClosed: Observer = ({ payload, eventType }) => {
  const requestId = idAt(payload, 'requestId');
  return requestId === null
    ? null
    : { signal: 'request_closed', requestId, resolved: eventType === 'runtime_request.resolved' };
};

const result: Observer = (event) => {
  const data = resultIn(event);
  if (!z.validate(runResultSchema, data)) return null;
  const { objectiveSatisfied, criteria, remainingWork } = data.completionClaim;
  const satisfied = criteria.filter(({ status }) => status === 'satisfied').slice(0, criteriaKept);
  return {
    signal: 'result',
    disposition: data.reportedWorkDisposition,
    objectiveSatisfied,
    satisfiedCriteria: satisfied.map(({ criterionId }) => identifier(criterionId)),
    failedChecks: data.verification.filter(({ status }) => status === 'failed').length,
    blockingWork: remainingWork.filter(({ blocksCompletion }) => blocksCompletion).length,
    attentionRequests: data.attentionRequests.length,
    humanAttentionRequests: data.attentionRequests.filter(({ ownerClass = 'human' }) => ownerClass === 'human').length,
    blockerOwner: data.blocker?.owner.kind ?? null,
    continuation: data.continuation?.kind ?? null,
  };
};

const terminal: Observer = ({ payload }) => {
  const { data } = runTerminalSchema.safeParse(payload);
  return data ? { signal: 'terminal', state: data.runTerminalState } : null;
};

const semantic = ['semantic_tool', 'callId'];
const operation = ['semantic_tool', 'operationId'];

const observers = new Map<string, Observer>([
  ['run.attached', () => ({ signal: 'attached' })],
  ['session.started', session],
  ['session.resumed', session],
  ['session.failed', error('code')],
  ['turn.started', ({ turnId }) => ({ signal: 'turn_started', turnId: turnId ?? null })],
  ['turn.failed', error('error', 'code')],
  ['item.started', item(itemCall(call('action_started', 'item', ['id'])))],
  ['item.completed', item(itemCall(receipt('item', ['id'])))],
  ['item.failed', item(itemCall(receipt('item', ['id'])))],
  ['tool.execution.started', call('action_started', 'tool', ['executionId'])],
  ['tool.execution.completed', receipt('tool', ['executionId'])],
  ['semantic_tool.input', call('action_started', 'semantic', semantic, operation)],
  ['semantic_tool.result', receipt('semantic', semantic, operation)],
  ['semantic_tool.reconciled', receipt('semantic', semantic, operation)],
  ['mcp_app.tool_input', call('action_started', 'semantic', semantic, operation)],
  ['mcp_app.tool_result', receipt('semantic', semantic, operation)],
  ['mcp_app.action.requested', call('action_started', 'mcp_app', ['actionId'])],
  ['mcp_app.action.resolved', receipt('mcp_app', ['actionId'])],
  ['research.started', call('action_started', 'research', ['researchId'])],
  ['research.completed', receipt('research', ['researchId'])],
  ['delegation.started', call('action_started', 'delegation', ['delegationId'])],
  ['delegation.completed', receipt('delegation', ['delegationId'])],
  ['hook.started', call('action_started', 'hook', ['hookId'])],
  ['hook.completed', receipt('hook', ['hookId'])],
  ['usage.reported', ({ payload }) => observeUsage(payload, payload.cumulative)],
  ['harness.diagnostic', diagnostic],
  ['runtime_request.created', requestOpened],
  ['runtime_request.resolved', requestClosed],
  ['runtime_request.expired', requestClosed],
  ['runtime_request.cancelled', requestClosed],
  ['run.result.proposed', result],
  ['run.result.accepted', result],
  ['run.terminal', terminal],
]);

/** What the rules may know of a masked event. Null for plain output. */
export function observe(event: PrpEvent): Observation | null {
  const { eventType } = event;
  if (plainEventTypes.has(eventType)) return null;
  if (effectEventTypes.has(eventType)) return { signal: 'effect' };
  const observer = observers.get(eventType);
  // An unknown type counts as an action that nothing will ever receipt.
  return observer
    ? observer(event)
    : { signal: 'action_started', channel: 'unknown', id: identifier(event.sourceEventId), tool: eventType };
}
