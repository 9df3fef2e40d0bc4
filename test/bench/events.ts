import { randomUUID } from 'node:crypto';
import { resultOf, terminalOf } from '../../libs/client/src/run/result.js';
import { Dice } from '../simulation/dice.js';

export type Payload = [eventType: string, payload: object];
/** Gives the event with a sequence number. */
export type Workload = (seq: number) => Payload;

const dice = new Dice(1);
const lines = [
  () => `  const total${dice.between(1, 999)} = rows.reduce((sum, { amount }) => sum + amount, 0);`,
  () => `PASS src/billing/invoice-${dice.between(1, 9999)}.test.ts (${dice.between(5, 900)} ms)`,
  () => `{"level":"info","requestId":"${randomUUID()}","totalTokens":${dice.between(1, 99_999)}}`,
  () =>
    `The handler reads the cookie before session ${dice.between(1, 9999)} is renewed, so the “first” request fails.`,
];
const corpus = Array.from({ length: 20_000 }, () => dice.pick(lines)()).join('\n');

function text(length: number) {
  const start = dice.between(0, corpus.length - length);
  return corpus.slice(start, start + length);
}

const delta = (length: number): Payload => [
  'item.delta',
  { kind: 'agentMessage', channel: 'progress', text: text(length) },
];

/** Every other one ends the call that the last began. */
function toolCall(index: number, outputLength: number): Payload {
  const output = index % 2 === 1 ? null : text(outputLength);
  const call = {
    schema: 'paperclip.tool.execution.v1',
    executionId: `call-${Math.ceil(index / 2)}`,
    transport: 'process',
    operation: 'execute',
    name: 'shell',
    target: 'npm test',
    output,
    outputBytes: output?.length ?? 0,
    outputTruncated: false,
    outputDigest: null,
  };
  return output === null
    ? ['tool.execution.started', { ...call, status: 'running' }]
    : ['tool.execution.completed', { ...call, status: 'completed', exitCode: 0 }];
}

/** About 600 bytes, and one in twenty is a lifecycle event. */
export const standard: Workload = (seq) => (seq % 20 === 0 ? toolCall(seq / 20, 40) : delta(80));

/** Deltas of a few words, and tool output whose size is spread evenly by powers from 200 bytes to 64 KB. */
export const mixed: Workload = (seq) =>
  seq % 5 === 0
    ? toolCall(seq / 5, Math.round(200 * 320 ** (dice.between(0, 1000) / 1000)))
    : delta(dice.between(5, 300));

const result = resultOf({ summary: 'Fixed, and the tests pass.' }, []);

/** The twenty events of a short run. */
export const life: Workload = (seq) =>
  ({ 1: ['turn.started', {}], 19: ['run.result.proposed', result], 20: ['run.terminal', terminalOf(result)] })[seq] ??
  delta(80);

/** One runner's events, numbered as they are taken. */
export class Source {
  readonly taskId = randomUUID();
  readonly runId = randomUUID();
  readonly sessionId = randomUUID();
  readonly sourceInstanceId = randomUUID();
  seq = 0;

  constructor(readonly workload: Workload) {}

  take(count: number) {
    return Array.from({ length: count }, () => {
      const sourceSeq = ++this.seq;
      const [eventType, payload] = this.workload(sourceSeq);
      return {
        schema: 'paperclip.prp.event.v1',
        schemaVersion: 1,
        sourceEventId: `${this.sourceInstanceId}:${this.runId}:${sourceSeq}`,
        sourceSeq,
        sourceInstanceId: this.sourceInstanceId,
        sourceKind: 'runner',
        runId: this.runId,
        normalizedSessionId: this.sessionId,
        turnId: 'turn-1',
        itemId: `item-${Math.ceil(sourceSeq / 20)}`,
        eventType,
        priority: 1,
        emittedAt: new Date().toISOString(),
        payload,
      };
    });
  }
}
