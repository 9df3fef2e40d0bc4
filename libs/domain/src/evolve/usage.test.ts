import { describe, expect, it } from '@jest/globals';
import type { Usage } from '@runledger/protocol';
import { noUsage } from '../state/usage.js';
import {
  checkpoint,
  event,
  fail,
  finish,
  given,
  message,
  restart,
  running,
  start,
  wait,
  working,
  type Step,
} from '../testing/index.js';

const tokens = (inputTokens: number, more: Partial<Usage> = {}): Usage => ({ ...noUsage, inputTokens, ...more });
const report = (cumulative: Usage, runDelta: Usage | null = null, model = 'model-1') =>
  event({ signal: 'usage', model, cumulative, runDelta });
const billed = (...steps: Step[]) => given(running, steps).view.usage;
const nextRun = [finish(), message(), working('r2')];
const nextAttempt = [checkpoint(), restart(), start()];

describe('usage', () => {
  it('has no cost until a provider reports one', () => {
    expect(billed()).toEqual({
      inputTokens: 0,
      outputTokens: 0,
      cacheReadTokens: 0,
      cacheWriteTokens: 0,
      costUsd: null,
    });
  });

  it('counts running totals as differences', () => {
    const first = { inputTokens: 10, outputTokens: 1, cacheReadTokens: 2, cacheWriteTokens: 3, costUsd: 0.1 };
    const second = { inputTokens: 30, outputTokens: 5, cacheReadTokens: 7, cacheWriteTokens: 9, costUsd: 0.3 };
    expect(billed(report(first), report(second), report(second))).toEqual(second);
  });

  it('keeps a cost when a later report has none', () => {
    expect(billed(report(tokens(1, { costUsd: 0.5 })), report(tokens(2)))).toEqual(tokens(2, { costUsd: 0.5 }));
  });

  it.each<[string, Step, Usage]>([
    [
      'bills nothing for a resume snapshot',
      [event({ signal: 'usage_baseline', cumulative: tokens(100) }), report(tokens(130))],
      tokens(30),
    ],
    ['takes a fall in input as a new counter', [report(tokens(100)), report(tokens(5))], tokens(105)],
    [
      'takes a fall in output as a new counter',
      [report(tokens(1, { outputTokens: 9 })), report(tokens(2))],
      tokens(3, { outputTokens: 9 }),
    ],
    [
      "starts from the run's own delta when it has one",
      [report(tokens(500), tokens(20)), report(tokens(510), tokens(30))],
      tokens(30),
    ],
    [
      'bills a resumed run for its growth',
      [report(tokens(100)), checkpoint(), nextRun, report(tokens(130))],
      tokens(130),
    ],
    [
      "prefers a resumed run's own delta",
      [report(tokens(100)), checkpoint(), nextRun, report(tokens(130), tokens(7))],
      tokens(107),
    ],
    ['bills a fresh session whole', [report(tokens(100)), nextRun, report(tokens(130))], tokens(230)],
    [
      'does not bill an earlier attempt twice',
      [report(tokens(100)), nextAttempt, report(tokens(130), tokens(130))],
      tokens(130),
    ],
    ['bills what is reported late', [fail(), report(tokens(40))], tokens(40)],
    [
      'keeps one counter for each attempt',
      [
        report(tokens(100)),
        nextAttempt,
        report(tokens(130)),
        event({ signal: 'usage', model: null, cumulative: tokens(105), runDelta: null }, { attempt: 1 }),
      ],
      tokens(135),
    ],
    [
      "resumes from the source's newest counter",
      [
        report(tokens(10)),
        nextAttempt,
        report(tokens(20)),
        nextAttempt,
        report(tokens(30)),
        nextRun,
        report(tokens(45)),
      ],
      tokens(45),
    ],
  ])('%s', (_, steps, usage) => {
    expect(billed(steps)).toEqual(usage);
  });

  it('is kept by UTC day and model', () => {
    const { run } = given(
      running,
      report(tokens(1)),
      report(tokens(3)),
      report(tokens(7), null, 'model-2'),
      wait(86_400),
      report(tokens(15)),
    );
    expect(run.usage).toEqual([
      { day: '2030-01-01', model: 'model-1', usage: tokens(3) },
      { day: '2030-01-01', model: 'model-2', usage: tokens(4) },
      { day: '2030-01-02', model: 'model-1', usage: tokens(8) },
    ]);
  });
});
