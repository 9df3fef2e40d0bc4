import { answerRequest, attestStop, createTask, editTask, Rejection, sendMessage } from '@runledger/ledger';
import type { Reason } from '@runledger/protocol';
import { Reporter } from '../actors/reporter.js';
import { inspect } from '../actors/workers.js';
import type { Request } from '../world/network.js';
import { callerOf, type World } from '../world/world.js';
import { probe } from './probe.js';

type Blunder = [reason: Reason, request: Request<unknown>];

const person = callerOf('person', 'person1');

/** A request that makes no sense is refused for its own reason, and leaves nothing in the log. */
export async function blunder(world: World, taskId: string): Promise<void> {
  const [reason, request] = world.dice.pick(await blunders(world, taskId));
  const before = world.records.length;
  const answer = await probe(world, { what: `a request that deserves ${reason}`, request });
  if (!(answer instanceof Rejection) || answer.code !== reason || world.records.length > before)
    world.fail('blunders_refused', `A request to ${taskId} that deserves ${reason} met ${JSON.stringify(answer)}.`);
}

async function blunders(world: World, taskId: string): Promise<Blunder[]> {
  const { runs, requests } = (await inspect(world, taskId)).view();
  const entries = world.entriesOf(taskId);
  const found: Blunder[] = [
    ['task_exists', (ledger) => createTask(ledger, person, { id: taskId, title: 'Another title' })],
    ['parent_not_found', (ledger) => createTask(ledger, person, { id: 'orphan', title: 'Orphan', parent: 'none' })],
    ['task_not_found', (ledger) => editTask(ledger, person, 'none', { status: 'todo' })],
    ['dependency_not_found', (ledger) => editTask(ledger, person, taskId, { blockedBy: ['none'] })],
    ['run_not_found', (ledger) => attestStop(ledger, person, taskId, { runId: 'none', reason: 'It is off.' })],
    ['request_not_open', (ledger) => answerRequest(ledger, person, taskId, 'none', { answer: 'Yes.' })],
  ];
  for (const { id } of requests)
    found.push(['answer_incomplete', (ledger) => answerRequest(ledger, person, taskId, id, {})]);

  const sent = entries.findLast((entry) => entry.type === 'task.message_sent');
  if (sent) {
    const resent = { clientRequestId: sent.data.key ?? '', body: 'Other words.' };
    found.push([
      'idempotency_conflict',
      (ledger) => sendMessage(ledger, { ...person, author: sent.author }, taskId, resent),
    ]);
  }

  const run = runs.at(-1);
  if (!run) return found;
  const acknowledgeStop = (generation: number) =>
    new Reporter(world, world.reality.livingControllers[0], taskId, run.id, generation).request([
      'run.stop_acknowledged',
      {},
    ]);
  found.push(['unknown_generation', acknowledgeStop(run.generation + 1)]);
  const mayBeStopped = [...world.entries.values()]
    .flat()
    .some(({ type }) => type === 'task.stop_requested' || type === 'task.paused');
  if (!mayBeStopped) found.push(['stop_not_requested', acknowledgeStop(run.generation)]);
  return found;
}
