import { beforeAll, expect, it } from '@jest/globals';
import { Runledger, type TaskView } from '@runledger/client';
import { startServer } from '../../support/server.js';
import { Machine, until } from './machine.js';
import { startProxy } from './proxy.js';

export const shortDelays = {
  provider: { retryDelayMs: 50 },
  replacement: { delayMs: 50 },
  finalization: { retryDelayMs: 50 },
};

export async function eventsOf(ledger: Runledger, runId: string) {
  const events = [];
  for await (const event of ledger.allRunEvents(runId, { limit: 1000 })) events.push(event);
  return events;
}

type World = Awaited<ReturnType<typeof setUp>>;
export type Journey = ReturnType<typeof journeys>;

async function setUp(url: string, tokens: { admin: string; controller: string }) {
  const ledger = new Runledger({ url, token: tokens.admin });
  const proxy = await startProxy(url);
  const machine = new Machine({ url: proxy.url, token: tokens.controller });

  async function task(description: string, more: Partial<Parameters<Runledger['createTask']>[0]> = {}) {
    const { id } = await ledger.createTask({ title: 'A journey', description, assignee: machine.agent, ...more });
    const view = () => ledger.getTask(id);
    const run = async (index = -1) => (await view()).runs.at(index)?.id ?? '';
    const events = async (index?: number) => eventsOf(ledger, await run(index));
    const becomes = (what: string, holds: (view: TaskView) => boolean) =>
      until(what, () => view().then((now) => holds(now) && now), 150_000).catch(async (error) => {
        throw new Error(`${error.message}\n${JSON.stringify([await view(), machine.notices], null, 1)}`);
      }) as Promise<TaskView>;
    return {
      id,
      view,
      run,
      events,
      becomes,
      say: (body: string) => ledger.sendMessage(id, body),
      /** It has this status, after this many runs, and the controller has had its last word on each. */
      reaches: (status: string, runs = 1) =>
        becomes(`${status} after ${runs} runs`, (now) => {
          const isSettled = machine.notices.some(
            (told) => told.event === 'run_settled' && told.runId === now.runs.at(-1)?.id,
          );
          return now.status === status && now.runs.length === runs && now.runs.every((one) => one.endedAt) && isSettled;
        }).then(view),
      /** The data of a run's records of one type. */
      recorded: async (type: string, index?: number) =>
        (await events(index)).filter(({ eventType }) => eventType === type).map(({ payload }) => payload),
      words: async (index?: number) =>
        (await ledger.getTranscript(await run(index))).items.flatMap((item) =>
          item.kind === 'agentMessage' ? item.text : [],
        ),
    };
  }
  return { ledger, proxy, machine, task, token: tokens.controller };
}

/** Journeys run side by side on one server, each with an agent and a folder of its own. */
export function journeys() {
  let url: string;
  let tokens: { admin: string; controller: string };
  beforeAll(async () => {
    const server = await startServer({ policy: shortDelays });
    url = server.url;
    const issued = await new Runledger(server).createToken({ name: 'controller', role: 'controller' });
    tokens = { admin: server.token, controller: issued.token };
  }, 180_000);

  return (name: string, travel: (world: World) => Promise<void>) =>
    it.concurrent(
      name,
      async () => {
        const world = await setUp(url, tokens);
        try {
          await travel(world);
          expect(world.machine.notices.filter(({ event }) => event === 'error')).toEqual([]);
        } finally {
          await world.machine.remove();
          world.proxy.close();
        }
      },
      400_000,
    );
}
