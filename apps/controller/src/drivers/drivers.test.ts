import { describe, expect, it } from '@jest/globals';
import { jobFor, translate } from '../testing/turns.js';

const opening = ['session.started', 'turn.started'];
const lost = 'turn.failed process_lost';

describe('Claude Code', () => {
  const job = jobFor({ driver: 'claude' });
  const init = { type: 'system', subtype: 'init', session_id: 'abc' };
  const assistant = (block: object, more = {}) => ({ type: 'assistant', message: { content: [block] }, ...more });
  const stream = (event: object) => ({ type: 'stream_event', event });
  const delta = (text: string) => stream({ type: 'content_block_delta', delta: { type: 'text_delta', text } });
  const result = { type: 'result', subtype: 'success', is_error: false, result: 'Hello' };

  it('streams text in whole lines, into the item that the full message completes', () => {
    const lines = [init, delta('one sk-'), delta('ant\ntw'), delta('o'), assistant({ type: 'text', text: 'All' })];
    const { gists, events } = translate(job, lines);
    expect(gists).toEqual([...opening, 'delta one sk-ant\n', 'agentMessage', lost]);
    expect(events[2].itemId).toBe(events[3].itemId);
  });

  it('cannot vouch for a turn that was cut while the model was writing a call', () => {
    const announce = stream({ type: 'content_block_start', content_block: { type: 'tool_use', id: 't' } });
    expect(translate(job, [init, announce]).gists).toEqual([...opening, 'unseen unreported_tool_call', lost]);
    const call = assistant({ type: 'tool_use', id: 't', name: 'mcp__runledger__finish' }, { uuid: 'u' });
    const { inventory } = translate(job, [init, announce, call, call]);
    expect(inventory).toEqual({ complete: true, calls: [{ id: 't', tool: 'runledger_finish' }] });
  });

  it('takes an id for a checkpoint only once the session is shown to exist', () => {
    const resumed = jobFor({ driver: 'claude' }, { resume: 'abc' });
    const cases = [
      translate(job, [init]),
      translate(job, [init, assistant({ type: 'text' })]),
      translate(resumed, [init]),
    ];
    expect(cases.map(({ checkpoint }) => checkpoint)).toEqual([undefined, 'abc', 'abc']);

    const errors = ['No conversation found with session ID: abc'];
    const missing = { type: 'result', subtype: 'error_during_execution', is_error: true, session_id: 'new', errors };
    expect(translate(resumed, [{ type: 'system', subtype: 'hook_started' }, missing])).toMatchObject({
      gists: [],
      checkpoint: undefined,
      failure: { code: 'provider_session_missing', retryable: true },
    });
  });

  it.each([
    ['rate_limit', 'native_provider_rate_limited', true],
    ['billing_error', 'native_provider_usage_limit', false],
    ['model_not_found', 'native_provider_model_rejected', false],
    ['constructor', 'native_turn_failed', false],
  ])('reads a "success" with the error %s as %s', (error, code, retryable) => {
    const lines = [init, assistant({ type: 'text', text: 'Sorry' }, { error }), { ...result, is_error: true }];
    const calls = [{ tool: 'finish', summary: 'Too early' }];
    const { failure, gists } = translate(job, lines, { calls, exit: { status: 0, stderr: '' } });
    expect([failure, gists.at(-1)]).toMatchObject([{ code, retryable }, `turn.failed ${code}`]);
  });

  it('reports what the last bridge call claimed', () => {
    const criteria = [{ id: 'a' }, { id: 'b' }];
    const calls = [
      { tool: 'block', reason: 'No' },
      { tool: 'finish', summary: 'Most', unmetCriteria: ['b'] },
      { tool: 1 },
    ];
    const [claimed] = translate({ ...job, criteria }, [init, result], { calls }).payloads('run.result.proposed');
    const completionClaim = { criteria: [{ status: 'satisfied' }, { criterionId: 'b', status: 'not_satisfied' }] };
    expect(claimed).toMatchObject({ summary: 'Most', reportedWorkDisposition: 'done', completionClaim });
  });

  it('fits a huge or deep call into an event, and survives fields of the wrong shape', () => {
    const deep = JSON.parse(`${'['.repeat(200)}${']'.repeat(200)}`);
    const call = assistant({ type: 'tool_use', id: '\0', name: 'Write', input: { deep, text: 'x'.repeat(3_000_000) } });
    const odd = [{ type: 'assistant', message: 7 }, { type: 'user', message: { content: [null] } }, stream([])];
    const { gists, events } = translate(job, [init, ...odd, call]);
    expect(gists).toEqual([...opening, 'call Write', lost]);
    expect(JSON.stringify(events[2]).length).toBeLessThan(1024 * 1024);
    const deeper = [init, call].map((line) =>
      JSON.stringify(line)
        .replace(/\[{200}/, '['.repeat(99_999))
        .replace(/]{200}/, ']'.repeat(99_999)),
    );
    expect(translate(job, `${deeper.join('\n')}\n`).gists).toEqual(gists);
  });
});

describe('Codex', () => {
  const started = [{ type: 'thread.started', thread_id: 'abc' }, { type: 'turn.started' }];

  it.each([
    ['conservative', [], true],
    ['conservative', ['-m', 'small'], true],
    ['conservative', ['-c', 'sandbox_mode="workspace-write"'], false],
    ['conservative', ['-m', 'small', '--yolo'], false],
    ['edit', [], false],
  ] as const)('vouches for a cut stream under %s permissions with %j: %s', (permissions, args, complete) => {
    const { inventory, gists } = translate(jobFor({ driver: 'codex', permissions, args: [...args] }), started);
    expect([inventory.complete, gists.includes('unseen unreported_file_changes')]).toEqual([complete, !complete]);
  });

  it('takes an unknown item for an action, and a top-level error for a notice', () => {
    const lines = [
      ...started,
      { type: 'error', message: 'Reconnecting' },
      { type: 'item.started', item: { type: 'new' } },
    ];
    expect(translate(jobFor({ driver: 'codex' }), lines).gists).toEqual([
      ...opening,
      'provider.notice.recorded',
      'call new',
      lost,
    ]);
  });

  it.each([
    ["You've hit your usage limit.", 'native_provider_usage_limit', false],
    ['stream disconnected before completion', 'native_provider_unavailable', true],
    ['unexpected status 401 Unauthorized', 'native_provider_auth_failed', false],
  ])('reads "%s" as %s', (message, code, retryable) => {
    const { failure } = translate(jobFor({ driver: 'codex' }), [
      ...started,
      { type: 'turn.failed', error: { message } },
    ]);
    expect(failure).toMatchObject({ code, retryable });
  });
});

describe('a command', () => {
  const job = jobFor({ driver: 'command' });
  const exit = { status: 0, stderr: '' };

  it('has a receipt only when it exits by itself', () => {
    const begun = ['turn.started', 'call agent'];
    const done = ['turn.completed', 'run.result.proposed done', 'run.terminal'];
    expect(translate(job, '', { exit }).gists).toEqual([...begun, 'receipt', ...done]);
    expect(translate(job, '', { exit: { ...exit, status: null } }).gists).toEqual([...begun, lost]);
  });

  it('keeps every character, and every line and PEM block whole, wherever its runner dies', () => {
    const block = '-----BEGIN A-----\nAA\n-----END A-----\n';
    const output = `é😀\n${block}end`;
    for (let diesAt = 0; diesAt <= Buffer.byteLength(output); diesAt += 3) {
      const deltas = translate(job, output, { diesAt })
        .payloads('item.delta')
        .map(({ text }) => String(text));
      expect([deltas.join(''), deltas.some((text) => text.includes(block))]).toEqual([output, true]);
    }
    const long = 'é'.repeat(200_000);
    const deltas = translate(job, long, { diesAt: 150_001 }).payloads('item.delta');
    expect(deltas.map(({ text }) => text).join('') === long).toBe(true);
  });
});
