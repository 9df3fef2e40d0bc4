import { unique, type Api } from './api.js';

export const claim = (id: string, more = {}) => ({
  id,
  agent: 'coder',
  controllerId: 'c1',
  sessionId: 's1',
  sourceInstanceId: 'r1',
  ...more,
});

export async function createTask(api: Api, more = {}): Promise<string> {
  const body = { id: unique('task'), title: 'A task', assignee: 'coder', ...more };
  return (await api.ok('createTask', { body })).id;
}

/** Starts a run, of a new task unless one is named. */
export async function startRun(api: Api, { task, id = unique('run'), ...more }: Record<string, string> = {}) {
  task ??= await createTask(api);
  const { runnerToken } = await api.ok('startRun', { params: { task }, body: claim(id, more) });
  return new Run(task, id, api, api.as(runnerToken));
}

export const failure = { code: 'crashed', retryable: false, providerWorkStarted: false };

export class Run {
  readonly params: { task: string; run: string };

  constructor(
    readonly task: string,
    readonly id: string,
    readonly controller: Api,
    readonly runner: Api,
  ) {
    this.params = { task, run: id };
  }

  /** The same run, through another process. */
  at(server: { url: string }) {
    return new Run(this.task, this.id, this.controller.at(server), this.runner.at(server));
  }

  event(sourceSeq: number, more = {}) {
    return {
      schema: 'paperclip.prp.event.v1',
      schemaVersion: 1,
      sourceEventId: `r1:${this.id}:${sourceSeq}`,
      sourceSeq,
      sourceInstanceId: 'r1',
      sourceKind: 'runner',
      runId: this.id,
      normalizedSessionId: 's1',
      eventType: 'item.delta',
      priority: 1,
      emittedAt: '2027-01-01T00:00:00.000Z',
      payload: { text: `piece ${sourceSeq}` },
      ...more,
    };
  }

  fact(sourceSeq: number, type: string, data = {}, more = {}) {
    return { sourceInstanceId: 'c1', sourceSeq, generation: 1, type, data, ...more };
  }

  append(body: unknown, api = this.runner) {
    return api.call('appendEvents', { params: this.params, body });
  }

  appendRaw(raw: string | Uint8Array) {
    return this.runner.call('appendEvents', { params: this.params, raw });
  }

  report(body: unknown) {
    return this.controller.call('reportFacts', { params: this.params, body });
  }

  /** Leaves the task blocked, with Retry on offer. */
  fail(sourceSeq = 1, more = {}) {
    const body = this.fact(sourceSeq, 'run.failed', { ...failure, ...more });
    return this.controller.ok('reportFacts', { params: this.params, body });
  }

  view() {
    return this.controller.ok('getTask', { params: this.params });
  }

  /** Every record of the run. */
  async records() {
    const records = [];
    for (;;) {
      const query = { afterSeq: records.at(-1)?.seq ?? 0, limit: 1000 };
      const page = await this.controller.ok('listRunEvents', { params: this.params, query });
      if (page.length === 0) return records;
      records.push(...page);
    }
  }

  /** The runner's events, as they are stored. */
  async events() {
    return (await this.records()).flatMap(({ payload }) => payload?.prpEvent ?? []);
  }
}
