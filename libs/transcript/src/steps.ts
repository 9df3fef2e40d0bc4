import { textAt, valueAt } from '@runledger/ledger';

/** What one event says about an item. */
export interface Step {
  /** Events with the same family and id, in one attempt and turn, are of one item. */
  family: string;
  id: string | null;
  kind: string | null;
  channel: string | null;
  tool: { name: string; input: string | null } | null;
  text: string;
  /** The text goes after the item's. Otherwise it replaces it, unless it is empty. */
  appends: boolean;
  ends: 'completed' | 'failed' | null;
}

type Reader = (payload: unknown, itemId: string | null) => (Pick<Step, 'family'> & Partial<Step>) | null;

/** Text as it is, and any other value as JSON. */
function written(...candidates: unknown[]): string | undefined {
  const value = candidates.find((candidate) => candidate !== undefined && candidate !== null && candidate !== '');
  return value === undefined || typeof value === 'string' ? value : JSON.stringify(value);
}

const failures = new Set(['failed', 'cancelled', 'interrupted', 'denied', 'conflict', 'unavailable']);
const endOf = (status: string | null): Step['ends'] => (failures.has(status ?? '') ? 'failed' : 'completed');

const item =
  (phase: 'started' | 'delta' | 'completed' | 'failed'): Reader =>
  (payload, itemId) => {
    const kind = textAt(payload, 'kind');
    if (kind === 'usage') return null;
    const body = valueAt(payload, 'item');
    const command = valueAt(body, 'command');
    const name = textAt(body, 'name') ?? (command === undefined ? null : 'shell');
    const failed = phase === 'failed' || valueAt(body, 'is_error') === true;
    const outputs = ['error', 'result', 'aggregatedOutput'].map((key) => valueAt(body, key));
    return {
      family: 'item',
      id: itemId ?? textAt(body, 'tool_use_id') ?? textAt(body, 'id'),
      kind,
      channel: textAt(payload, 'channel') ?? (textAt(payload, 'providerPhase') === 'final_answer' ? 'final' : null),
      tool: name === null ? null : { name, input: written(valueAt(body, 'input'), command) ?? null },
      text: written(textAt(payload, 'text'), textAt(payload, 'message'), ...outputs),
      appends: phase === 'delta',
      ends: phase === 'started' || phase === 'delta' ? null : failed ? 'failed' : endOf(textAt(payload, 'status')),
    };
  };

/** A family of events `FAMILY.started`, a progress event and `FAMILY.completed`, under its names for the fields. */
function calls(family: string, progress: string, fields: { id: string; input: string; output: string }) {
  return ['started', progress, 'completed'].map((phase): [string, Reader] => [
    `${family}.${phase}`,
    (payload, itemId) => ({
      family,
      id: textAt(payload, fields.id) ?? itemId,
      kind: 'tool',
      tool: { name: textAt(payload, 'name') ?? family, input: textAt(payload, fields.input) },
      text: written(valueAt(payload, fields.output)),
      ends: phase === 'completed' ? endOf(textAt(payload, 'status')) : null,
    }),
  ]);
}

const semanticCall =
  (ends: boolean): Reader =>
  (payload, itemId) => {
    const call = valueAt(payload, 'semantic_tool');
    return {
      family: 'semantic',
      id: textAt(call, 'callId') ?? itemId,
      kind: 'tool',
      tool: { name: textAt(call, 'operationId') ?? 'tool', input: null },
      text: written(textAt(call, 'code'), textAt(call, 'outcome')),
      ends: ends ? endOf(textAt(call, 'outcome')) : null,
    };
  };

const requestOpened: Reader = (payload) => ({
  family: 'request',
  id: textAt(payload, 'request', 'requestId'),
  kind: textAt(payload, 'request', 'type') === 'permission' ? 'approval' : 'question',
  text: written(textAt(payload, 'request', 'prompt')),
});

const requestClosed =
  (ends: Step['ends']): Reader =>
  (payload) => ({ family: 'request', id: textAt(payload, 'requestId'), kind: 'question', ends });

/** An item of one event, whose text is at the first of the paths that has any. */
const single =
  (kind: string, ends: Step['ends'], ...paths: string[][]): Reader =>
  (payload) => {
    const text = written(...paths.map((path) => textAt(payload, ...path)));
    return text === undefined ? null : { family: kind, kind, text, ends };
  };

const readers = new Map<string, Reader>([
  ['item.started', item('started')],
  ['item.delta', item('delta')],
  ['item.completed', item('completed')],
  ['item.failed', item('failed')],
  ...calls('tool.execution', 'progressed', { id: 'executionId', input: 'target', output: 'output' }),
  ...calls('research', 'progressed', { id: 'researchId', input: 'query', output: 'url' }),
  ...calls('delegation', 'updated', { id: 'delegationId', input: 'action', output: 'children' }),
  ['semantic_tool.input', semanticCall(false)],
  ['semantic_tool.result', semanticCall(true)],
  ['semantic_tool.reconciled', semanticCall(true)],
  ['mcp_app.tool_input', semanticCall(false)],
  ['mcp_app.tool_result', semanticCall(true)],
  ['runtime_request.created', requestOpened],
  ['runtime_request.resolved', requestClosed('completed')],
  ['runtime_request.expired', requestClosed('failed')],
  ['runtime_request.cancelled', requestClosed('failed')],
  ['turn.submitted', single('prompt', 'completed', ['text'])],
  ['turn.failed', single('error', 'failed', ['error', 'message'], ['error', 'code'], ['reason'])],
  ['session.failed', single('error', 'failed', ['message'], ['code'])],
  ['artifact.generated', single('artifact', 'completed', ['reference'])],
]);

export const isStep = (eventType: string): boolean => readers.has(eventType);

/** Payloads are open, so every field is taken only if it has the expected type. */
export function stepOf(eventType: string, envelope: unknown): Step | null {
  const read = readers.get(eventType)?.(valueAt(envelope, 'payload'), textAt(envelope, 'itemId'));
  if (!read) return null;
  const { family, id = null, kind = null, channel = null, tool = null, text = '', appends = false, ends = null } = read;
  return { family, id, kind, channel, tool, text, appends, ends };
}
