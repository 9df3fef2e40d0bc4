import type { Outcome } from '@runledger/client';
import { type Fields, list, parseLine, text } from '../drivers/fields.js';

export const bridgeName = 'runledger';
export const bridgeTools = ['finish', 'block', 'ask'] as const;
export type BridgeTool = (typeof bridgeTools)[number];

export interface Claims {
  questions: string[];
  /** From the last call. Undefined if the agent made none. */
  outcome: Outcome | undefined;
}

/** What the agent claimed during a turn, from the lines that the bridge wrote. */
export function readClaims(lines: string): Claims {
  const calls = lines.split('\n').map((line) => parseLine(line) ?? {});
  return {
    questions: calls.flatMap(({ tool, question }) => (tool === 'ask' ? (text(question) ?? []) : [])),
    outcome: calls.map(outcomeOf).findLast((outcome) => outcome !== undefined),
  };
}

const texts = (value: unknown): string[] =>
  list(value)
    .slice(0, 100)
    .flatMap((item) => text(item) ?? []);

function outcomeOf(call: Fields): Outcome | undefined {
  const summary = text(call.summary) ?? text(call.reason) ?? text(call.question);
  if (summary === undefined) return undefined;
  switch (call.tool) {
    case 'finish':
      return {
        summary,
        disposition: call.needsReview === true ? 'needs_review' : 'done',
        criteria: Object.fromEntries(texts(call.unmetCriteria).map((id) => [id, 'not_satisfied'])),
        artifacts: texts(call.artifacts).map((ref) => ({ kind: 'file', ref })),
      };
    case 'block': {
      const owner = { kind: 'user', name: text(call.owner) ?? 'a person' } as const;
      const unblockAction = text(call.unblockAction) ?? summary;
      return {
        summary,
        disposition: 'blocked',
        blocker: { reasonCode: 'agent_blocked', owner, unblockAction, scope: 'task_wide' },
      };
    }
    case 'ask':
      return { summary, disposition: 'yielded', continuation: 'response_wake' };
    default:
      return undefined;
  }
}
