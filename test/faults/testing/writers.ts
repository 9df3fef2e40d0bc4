import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import type { RouteName } from '@runledger/protocol';
import { afterTest } from '../../postgres/testing/processes.js';
import { Api, range, type Request } from '../../support/api.js';
import { claim, failure, Run } from '../../support/runs.js';

interface Written {
  run: Run;
  /** The cursor that each event was acknowledged with. */
  cursors: number[];
}

/**
 * 64 writers, each of which records one run after another. A request goes to any of the servers, and is sent again
 * until it is answered. What was acknowledged is never sent again, so its loss cannot be covered up.
 */
export class Writers {
  acknowledged = 0;
  /** Events whose first acknowledgement was lost after they had been committed. */
  duplicates = 0;
  resends = 0;
  readonly written: Written[] = [];
  private readonly working: Promise<unknown>;
  private state: 'writing' | 'finishing' | 'abandoned' = 'writing';
  private turn = 0;

  constructor(
    private readonly servers: { url: string }[],
    private readonly token: string,
    private readonly size: { batch: number; run: number },
  ) {
    this.working = Promise.all(range(64).map((writer) => this.work(writer)));
    this.working.catch(() => (this.state = 'abandoned'));
    afterTest(() => (this.state = 'abandoned'));
  }

  /** Waits for the condition, unless a writer fails first. */
  async until(isMet: () => boolean) {
    while (!isMet() && this.state === 'writing') await sleep(20);
    if (this.state === 'abandoned') await this.working;
  }

  progress(events: number) {
    const goal = this.acknowledged + events;
    return this.until(() => this.acknowledged >= goal);
  }

  async finish() {
    this.state = 'finishing';
    await this.working;
  }

  /** Each run holds exactly the events that were acknowledged: once, in order, at their cursors and unchanged. */
  async expectAllStored(server: { url: string }) {
    const api = new Api({ ...server, token: this.token });
    for (const { run, cursors } of this.written) {
      const stored = [];
      for (let page; page?.length !== 0; stored.push(...page)) {
        const query = { afterSeq: stored.at(-1)?.seq ?? 0, limit: 1000 };
        page = await (await api.fetch('listRunEvents', { params: run.params, query })).json();
      }
      const events = stored.filter(({ sourceEventId }) => sourceEventId !== null);
      const found = events.map(
        ({ seq, payload: { prpEvent } }) => `${seq} ${prpEvent.sourceEventId} ${prpEvent.payload.text}`,
      );
      const sent = cursors.map(
        (cursor, index) => `${cursor} ${this.event(run, index + 1).sourceEventId} piece ${index + 1}`,
      );
      expect(found.join('\n')).toBe(sent.join('\n'));
      expect(stored.filter(({ eventType }) => eventType === 'run.failed')).toHaveLength(1);
    }
  }

  private async work(writer: number) {
    for (let round = 0; this.state === 'writing'; round++) {
      const [task, id] = [`task-${writer}-${round}`, `run-${writer}-${round}`];
      await this.send('createTask', { body: { id: task, title: task, assignee: 'coder' } });
      const { runnerToken } = await this.send('startRun', { params: { task }, body: claim(id) });
      const run = new Run(task, id, null, null);
      const cursors = [];
      this.written.push({ run, cursors });
      while (this.state === 'writing' && cursors.length < this.size.run) {
        const count = 1 + ((writer + cursors.length) % this.size.batch);
        const body = range(count, cursors.length + 1).map((seq) => this.event(run, seq));
        const { acks } = await this.send('appendEvents', { params: run.params, body }, runnerToken);
        cursors.push(...acks.map(({ cursor }) => cursor));
        this.acknowledged += acks.length;
        this.duplicates += acks.filter(({ disposition }) => disposition === 'duplicate').length;
      }
      await this.send('reportFacts', { params: run.params, body: run.fact(1, 'run.failed', failure) });
    }
  }

  /** Some runs have ids of their own making, and some events are ones that the rules read. */
  private event(run: Run, seq: number) {
    return run.event(seq, {
      ...(run.id.startsWith('run-1') && { sourceEventId: `free-${seq}` }),
      ...(seq % 50 === 0 && {
        eventType: 'usage.reported',
        payload: { text: `piece ${seq}`, cumulative: { inputTokens: seq, outputTokens: 1 } },
      }),
    });
  }

  private async send(name: RouteName, request: Request, token = this.token) {
    for (; this.state !== 'abandoned'; this.resends++, await sleep(100)) {
      const api = new Api({ url: this.servers[this.turn++ % this.servers.length].url, token });
      const reply = await api
        .fetch(name, request)
        .then(async (response) => ({ status: response.status, body: await response.json() }))
        .catch(() => undefined);
      if (reply?.status < 300) return reply.body;
      if (reply && reply.status !== 503) throw new Error(`${name} answered ${JSON.stringify(reply.body)}`);
    }
    return new Promise<never>(() => undefined);
  }
}
