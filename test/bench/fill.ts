// Fills a log through the real write path. About 5% of its records have `data`, and a task has about 360 records.
import {
  appendEvents,
  createTask,
  Rejection,
  reportFacts,
  retryTask,
  sendMessage,
  startRun,
  type Caller,
  type Ledger,
} from '@runledger/ledger';

export interface FillOptions {
  /** It stops at the first task that takes the log past this many records. */
  records: number;
  tenant?: string;
  /** Task ids are `PREFIX-N`. Give another to fill the same log again. */
  prefix?: string;
  /** Plain output in each run. Zero gives the most tasks for the records. */
  outputPerRun?: number;
  onProgress?: (records: number) => void;
}

const agents = ['coder', 'reviewer', 'writer', 'researcher'];
const verbs = ['Fix', 'Review', 'Document', 'Speed up', 'Test', 'Remove', 'Migrate'];
const subjects = ['login page', 'billing export', 'search index', 'session cookie', 'release notes'];
const words = 'The handler reads the cookie before the session has been renewed, so the first request fails. ';

function must<Value>(answer: Value | Rejection): Value {
  if (answer instanceof Rejection) throw new Error(`${answer.code}: ${answer.detail}`);
  return answer;
}

/** Of 100 tasks, 80 succeed, 6 succeed after a Retry, 8 stay failed, 3 are running and 3 have not begun. */
export async function fill(ledger: Ledger, options: FillOptions): Promise<{ records: number; tasks: number }> {
  const { tenant = 'default', prefix = 'task', outputPerRun = 335, onProgress } = options;
  const person: Caller = { tenant, author: { kind: 'person', id: 'bench-person' } };
  const controller: Caller = { tenant, author: { kind: 'controller', id: 'bench-controller' } };
  const total = { records: 0, tasks: 0 };

  async function write(writer: number) {
    let done: string | undefined;
    while (total.records < options.records) {
      const n = total.tasks++;
      const [id, assignee, lot] = [`${prefix}-${n}`, agents[n % agents.length], (n * 37) % 100];
      const title = `${verbs[n % verbs.length]} the ${subjects[n % subjects.length]} (${n})`;
      // A running task keeps its workspace, so it gets none.
      const workspace = n % 4 === 0 && (lot < 94 || lot >= 97) ? `${prefix}-repo-${writer}` : undefined;
      const related = done && [{ parent: done }, { blockedBy: [done] }][n % 10];
      must(await createTask(ledger, person, { id, title, description: words, assignee, workspace, ...related }));
      if (n % 5 === 0) must(await sendMessage(ledger, person, id, { clientRequestId: 'hint', body: words }));

      const run = (name: string, ending: Ending) =>
        record(ledger, controller, { id, assignee, runId: `${id}-${name}`, outputPerRun, ending });
      if (lot < 97) await run('a', lot < 80 ? 'succeeds' : lot < 94 ? 'fails' : 'goes on');
      if (lot >= 80 && lot < 86) {
        must(await retryTask(ledger, person, id, { observedRunId: `${id}-a` }));
        await run('b', 'succeeds');
      }
      if (lot < 86 && !related) done = id;
      const { head } = await ledger.reader.read(tenant, id);
      total.records += head.revision;
      onProgress?.(total.records);
    }
  }
  const writers = Math.min(16, Math.ceil(options.records / (20 * (outputPerRun + 20))));
  await Promise.all(Array.from({ length: writers }, (_, writer) => write(writer)));
  return total;
}

type Ending = 'succeeds' | 'fails' | 'goes on';

async function record(ledger: Ledger, controller: Caller, { id, assignee, runId, outputPerRun, ending }) {
  const modes = { mode: 'native', placement: 'local', finalizer: 'ledger' } as const;
  const claim = { id: runId, agent: assignee, controllerId: 'c1', sessionId: 's1', sourceInstanceId: 'r1', ...modes };
  must(await startRun(ledger, controller, id, claim));
  let factSeq = 0;
  const report = async (...facts: [string, object][]) => {
    const values = facts.map(([type, data]) => ({
      sourceInstanceId: 'c1',
      sourceSeq: ++factSeq,
      generation: 1,
      type,
      data,
    }));
    must(await reportFacts(ledger, controller, runId, values));
  };
  const process = { host: 'bench', processPid: 4242, processGroupId: 4242 };
  await report(
    ['native.process_start_requested', {}],
    ['native.process_identity_recorded', { ...process, startFingerprint: 'f1' }],
  );

  const cumulative = { inputTokens: 5200, outputTokens: 410, cacheReadTokens: 3100, providerCostUsd: 0.0214 };
  const tool = { executionId: 'tests', operation: 'execute', name: 'shell', target: 'npm test' };
  const events = [
    ['session.started', { providerSessionId: `${runId}-session` }],
    ['turn.started', {}],
    ...Array(outputPerRun).fill(['item.delta', { kind: 'agentMessage', channel: 'progress', text: words.repeat(2) }]),
    ['tool.execution.started', { ...tool, status: 'running' }],
    ['tool.execution.completed', { ...tool, status: 'completed', output: '14 tests passed', exitCode: 0 }],
    ['usage.reported', { model: `model-${assignee.length % 2}`, cumulative }],
    ...(ending === 'succeeds'
      ? [
          ['run.result.proposed', result],
          ['run.terminal', terminal],
        ]
      : []),
  ].map(([eventType, payload], index) => ({
    schema: 'paperclip.prp.event.v1',
    schemaVersion: 1,
    sourceEventId: `r1:${runId}:${index + 1}`,
    sourceSeq: index + 1,
    sourceInstanceId: 'r1',
    sourceKind: 'runner',
    runId,
    normalizedSessionId: 's1',
    turnId: 'turn-1',
    itemId: eventType === 'item.delta' ? 'note' : eventType.startsWith('tool.') ? 'tests' : 'turn',
    eventType,
    priority: 1,
    emittedAt: '2027-01-01T00:00:00.000Z',
    payload,
  }));
  for (let from = 0; from < events.length; from += 1000)
    must(await appendEvents(ledger, controller, runId, events.slice(from, from + 1000)));
  if (ending === 'fails')
    await report(
      ['native.local_process_stopped', process],
      ['run.failed', { code: 'provider_crashed', retryable: false, providerWorkStarted: true }],
    );
}

const result = {
  schema: 'paperclip.run_result.v1',
  reportedWorkDisposition: 'done',
  summary: 'Fixed, and the tests pass.',
  completionClaim: { contractRevision: '1', objectiveSatisfied: true, criteria: [], remainingWork: [] },
  evidence: [],
  verification: [{ commandOrCheck: 'npm test', status: 'passed' }],
  attentionRequests: [],
  artifacts: [],
};

const terminal = {
  schema: 'paperclip.prp.terminal.v1',
  turnTerminalState: 'completed',
  runTerminalState: 'succeeded',
  reportedWorkDisposition: 'done',
};
