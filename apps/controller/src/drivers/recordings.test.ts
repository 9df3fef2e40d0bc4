import { expect, it } from '@jest/globals';
import { describeConformance, readConformanceFile } from '@runledger/protocol/testing/conformance.js';
import { jobFor, translate } from '../testing/turns.js';

const opening = ['session.started', 'turn.started'];
const success = ['usage.reported', 'turn.completed', 'run.terminal'];
const shell = (outcome = 'receipt') => ['call command_execution', outcome];

/** One turn each: a file, its lines, the events they stand for, and the tokens used. */
const recordings: [string, [number, number?], string[], number[]?][] = [
  [
    'claude-recorded-structured',
    [0],
    [...opening, 'call StructuredOutput', 'receipt', 'provider.notice.recorded', ...success],
    [7, 187, 23_898],
  ],
  [
    'claude-synthetic-two-sessions',
    [0, 7],
    [...opening, 'agentMessage', 'call Bash', 'call Write', 'receipt', 'receipt', 'agentMessage', ...success],
    [130, 76, 0],
  ],
  [
    'claude-synthetic-two-sessions',
    [7],
    [...opening, 'harness.diagnostic permission_denied', 'usage.reported', 'turn.failed native_turn_failed'],
    [40, 12, 0],
  ],
  [
    'codex-recorded-failed-command',
    [0],
    [...opening, 'reasoning', 'agentMessage', ...shell('receipt failed'), 'agentMessage', ...success],
    [15_086, 114, 14_080],
  ],
  [
    'codex-recorded-multi-command',
    [0],
    [...opening, 'reasoning', 'agentMessage', ...shell(), ...shell(), ...shell(), 'agentMessage', ...success],
    [30_669, 205, 28_288],
  ],
  [
    'codex-synthetic-all-formats',
    [0, 20],
    [
      ...[...opening, 'plan.updated', 'plan.updated', 'plan.updated', ...shell(), ...shell('receipt failed')],
      ...['call file_change', 'receipt', 'call file_change', 'receipt failed'],
      ...['call mcp__github__search_issues', 'receipt', 'call mcp__github__search_issues', 'receipt failed'],
      ...['call web_search', 'receipt', 'reasoning', 'agentMessage', 'harness.diagnostic provider_warning', ...success],
    ],
    [1840, 732, 256],
  ],
  ['codex-synthetic-all-formats', [20], [...opening, 'turn.failed native_turn_failed']],
];

const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;

describeConformance.each(recordings)('%s, lines %j', (name, range, whole, tokens) => {
  const driver = name.startsWith('claude') ? 'claude' : 'codex';
  const job = jobFor({ driver, permissions: 'edit' });
  const read = () =>
    readConformanceFile(`agent-transcripts/${name}.jsonl`)
      .trimEnd()
      .split('\n')
      .slice(...range)
      .map((line) => `${line}\n`);

  it('translates whole, as it is and as Windows saves it', () => {
    const { gists, payloads, inventory } = translate(job, read().join(''));
    expect([gists, inventory.complete]).toEqual([whole, true]);
    const [inputTokens, outputTokens, cacheReadTokens] = tokens ?? [];
    const usage = tokens ? [{ cumulative: { inputTokens, outputTokens, cacheReadTokens } }] : [];
    expect(payloads('usage.reported')).toMatchObject(usage);
    expect(translate(job, `\ufeff${read().join('').replaceAll('\n', '\r\n\r\n').trimEnd()}`).gists).toEqual(whole);
  });

  it('claims no outcome, and leaves open what was running, when it is cut at any line', () => {
    const lines = read();
    const terminal = lines.findIndex((line) => /^{"type":"(result|turn.completed|turn.failed)"/.test(line));
    expect(translate(job, '').gists).toEqual([]);
    for (let kept = 1; kept <= terminal; kept++) {
      const text = lines.slice(0, kept).join('');
      const { gists, failure, inventory } = translate(job, text);
      const ending = [...(driver === 'codex' ? ['unseen unreported_file_changes'] : []), 'turn.failed process_lost'];
      expect(gists).toEqual([...whole.slice(0, gists.length - ending.length), ...ending]);
      expect([failure?.code, inventory.complete]).toEqual(['process_lost', driver === 'claude']);
      const running =
        driver === 'claude'
          ? count(text, /"type":"tool_use"/g) - count(text, /"type":"tool_result"/g)
          : count(lines[kept - 1], /"status":"in_progress"/g);
      expect(count(gists.join('\n'), /^call/gm) - count(gists.join('\n'), /^receipt/gm)).toBe(running);
      expect(translate(job, text + lines[kept].slice(0, 20)).gists).toContain('unseen unreadable_output');
    }
  });

  it('comes out the same if the runner dies at any line, or within one', () => {
    const lines = read();
    for (let kept = 0; kept < lines.length; kept++) {
      const diesAt = Buffer.byteLength(lines.slice(0, kept).join('')) + (kept % 2) * 20;
      expect(translate(job, lines.join(''), { diesAt }).gists).toEqual(whole);
    }
  });
});
