import type { PrpEvent, RunResult, RunTerminal } from '@runledger/protocol';
import type { Dice } from '../dice.js';

/** An event before its runner numbers it. */
export type Draft = Pick<PrpEvent, 'eventType' | 'payload' | 'turnId'>;

export const event = (eventType: string, payload: Draft['payload'] = {}): Draft => ({ eventType, payload });

export const terminal = (runTerminalState: RunTerminal['runTerminalState']): Draft =>
  event('run.terminal', {
    schema: 'paperclip.prp.terminal.v1',
    turnTerminalState: runTerminalState === 'succeeded' ? 'completed' : runTerminalState,
    runTerminalState,
    reportedWorkDisposition: 'done',
  });

export const usage = (tokens: number): Draft =>
  event('usage.reported', { model: 'model', cumulative: { inputTokens: tokens, outputTokens: tokens } });

export function result(reportedWorkDisposition: RunResult['reportedWorkDisposition'], more: Partial<RunResult> = {}) {
  return event('run.result.proposed', {
    schema: 'paperclip.run_result.v1',
    reportedWorkDisposition,
    summary: 'A summary.',
    completionClaim: {
      contractRevision: '1',
      objectiveSatisfied: reportedWorkDisposition === 'done',
      criteria: [{ criterionId: 'tested', status: 'satisfied', evidenceRefs: [] }],
      remainingWork: [],
    },
    evidence: [],
    verification: [],
    attentionRequests: [],
    artifacts: [],
    ...more,
  } satisfies RunResult);
}

const yielded = (kind: 'same_agent' | 'response_wake'): Draft =>
  result('yielded', { continuation: { kind, summary: 'More to do.', idempotencyKey: 'more' } });

const unfinished: Draft[][] = [
  [],
  [],
  [result('done', { verification: [{ commandOrCheck: 'test', status: 'failed' }] })],
  [result('needs_review')],
  [yielded('same_agent')],
  [yielded('same_agent')],
  [yielded('same_agent')],
  [yielded('response_wake')],
  [
    result('blocked', {
      blocker: {
        reasonCode: 'access',
        owner: { kind: 'user', name: 'ops' },
        unblockAction: 'Grant.',
        scope: 'task_wide',
      },
    }),
  ],
];

/** A result that leaves the task open, or none. */
export const unfinishedResult = (dice: Dice): Draft[] => dice.pick(unfinished);

const failed = (code: string): Draft => event('turn.failed', { error: { code } });

const failures: Draft[][] = [
  [failed('overloaded'), terminal('failed')],
  [failed('overloaded'), terminal('cancelled')],
  [failed('provider_session_missing'), terminal('failed')],
  [failed('native_provider_usage_limit'), terminal('failed')],
  [terminal('failed')],
  [result('done'), terminal('failed')],
  [event('harness.diagnostic', { code: 'provider_notification_identity', classification: 'invalid_authority' })],
];

/** The last events of a runner that knows that it has failed. */
export const failure = (dice: Dice): Draft[] => dice.pick(failures);
