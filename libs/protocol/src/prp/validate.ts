import { z } from 'zod';
import { id } from '../scalars.js';
import { type PrpEvent, prpEventSchema } from './event.js';
import { runResultSchema, runTerminalSchema } from './result.js';

export type PrpEventCheck = { ok: true; event: PrpEvent } | { ok: false; detail: string };

const schemaNames = {
  1: 'paperclip.prp.event.v1',
  2: 'paperclip.prp.event.v2',
  3: 'paperclip.prp.event.v3',
} as const;

// Every event meets these two, and compiled they cost a tenth as much.
const envelope = z.compile(prpEventSchema);
const anyPayload = z.compile(
  z.object({
    channel: z.enum(['progress', 'final', 'summary', 'detail', 'unknown']).optional(),
    providerPhase: z.string().optional(),
    providerMethod: z.string().optional(),
  }),
);

function toolPayload(phase: 'input' | 'result' | 'reconciled'): z.ZodType {
  const receipt = z.object({
    schema: z.literal('paperclip.prp.semantic_tool.v1'),
    schemaVersion: z.literal(1),
    phase: z.literal(phase),
    operationId: id,
    callId: id,
  });
  return z.object({ semantic_tool: receipt.optional() });
}

const payloadsByType = new Map<string, z.ZodType>([
  ['run.result.proposed', runResultSchema],
  ['run.terminal', runTerminalSchema],
  ['semantic_tool.input', toolPayload('input')],
  ['semantic_tool.result', toolPayload('result')],
  ['semantic_tool.reconciled', toolPayload('reconciled')],
  ['mcp_app.tool_input', toolPayload('input')],
  ['mcp_app.tool_result', toolPayload('result')],
]);

/** Returns the value itself, because zod's copy would lose a `__proto__` key and with it the digest. */
export function checkPrpEvent(value: unknown): PrpEventCheck {
  if (!z.validate(envelope, value)) return { ok: false, detail: describeFault(envelope, value, []) };
  const detail = versionFault(value) ?? payloadFault(value);
  return detail === undefined ? { ok: true, event: value } : { ok: false, detail };
}

function versionFault({ schema, schemaVersion }: PrpEvent): string | undefined {
  if (schema === schemaNames[schemaVersion]) return undefined;
  return `schemaVersion: ${schemaVersion} does not agree with the schema ${schema}`;
}

/** Paperclip leaves the payloads of later versions open. */
function payloadFault({ schemaVersion, eventType, payload }: PrpEvent): string | undefined {
  if (schemaVersion !== 1) return undefined;
  for (const schema of [anyPayload, payloadsByType.get(eventType)]) {
    if (schema && !z.validate(schema, payload)) return describeFault(schema, payload, ['payload']);
  }
  return undefined;
}

/** Otherwise zod describes every element of a long, faulty array, which takes seconds and gigabytes. */
const firstFaultOnly: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

function describeFault(schema: z.ZodType, value: unknown, parents: string[]): string {
  const issue = schema.safeParse(value, firstFaultOnly).error?.issues[0];
  const field = z.core.toDotPath([...parents, ...(issue?.path ?? [])]);
  return `${field || 'event'}: ${issue?.message ?? 'Invalid input'}`;
}
