import type { Entry } from '@runledger/domain';
import { Inbox } from '@runledger/invariants';
import type { StartedRun } from '@runledger/ledger';
import type { AgentProcess } from '../world/reality.js';
import type { World } from '../world/world.js';

function startOf(entries: Entry[], { id, attempt }: StartedRun['run']) {
  const starts = entries.filter((entry) => entry.type === 'run.started' || entry.type === 'run.attempt_started');
  const start = starts.find(({ runId, data }) => runId === id && data.attempt === attempt);
  if (!start) throw new Error(`Attempt ${attempt} of run ${id} was granted, but is not in the log.`);
  return start;
}

/** An attempt is handed exactly the messages that were pending when it began, in order and word for word. */
export function checkOffer(world: World, taskId: string, { run, messages }: StartedRun): void {
  const entries = world.entriesOf(taskId);
  const inbox = new Inbox();
  for (const entry of entries.slice(0, entries.indexOf(startOf(entries, run)))) inbox.read(entry);
  const expected = inbox.pending.map((revision) => {
    const sent = entries.find((entry) => entry.revision === revision);
    return sent?.type === 'task.message_sent' && sent.data.key;
  });
  const offered = messages.filter(({ requestId }) => requestId === undefined).map(({ body }) => body);
  if (offered.join() !== expected.join())
    world.fail('messages_kept', `${run.id} was offered [${offered}] while [${expected}] were pending.`);
}

/**
 * A session is resumed only from the run that last had a process for this agent: no work is ever skipped. An earlier
 * attempt of the same run from which no event arrived cannot be told from one that never began, and is simply repeated.
 */
function checkSource(world: World, { name, taskId, claim, started: { run, resume } }: AgentProcess): void {
  const isUnheardAttempt = ({ started, claim: { mode } }: AgentProcess) =>
    mode === 'native' &&
    started.run.id === run.id &&
    !world
      .entriesOf(taskId)
      .some(
        (entry) => entry.type === 'runner.event' && entry.runId === run.id && entry.attempt === started.run.attempt,
      );
  const last = world.reality.processes.findLast(
    (other) =>
      other.taskId === taskId &&
      other.claim.agent === claim.agent &&
      other.session !== null &&
      !isUnheardAttempt(other),
  );
  const starts = world.entriesOf(taskId).flatMap((entry) => (entry.type === 'run.started' ? [entry.runId] : []));
  if (resume.usable && last && starts.indexOf(resume.runId ?? '') < starts.indexOf(last.started.run.id))
    world.fail('no_work_skipped', `${name} resumes ${resume.runId}, though ${last.name} has worked since.`);
}

/** Judges a new process by the processes and side effects that really exist. */
export function checkSpawn(world: World, process: AgentProcess): void {
  const workspaceOf = ({ taskId }: AgentProcess) => world.scenario.tasks.find(({ id }) => id === taskId)?.workspace;
  for (const other of world.reality.processes.filter(({ alive, finished }) => alive && !finished)) {
    const detail = `${process.name} of ${process.taskId} started while ${other.name} of ${other.taskId} was at work.`;
    if (other.taskId === process.taskId) world.fail('one_process', detail);
    else if (workspaceOf(other) && workspaceOf(other) === workspaceOf(process))
      world.fail('workspace_exclusive', detail);
  }
  checkSource(world, process);
  const previous = world.reality.processes.findLast(({ taskId }) => taskId === process.taskId);
  const repeated = previous && repeatedEffect(world.entriesOf(process.taskId), previous, process);
  if (repeated)
    world.fail('no_repeated_effect', `${process.name} may repeat ${repeated} of ${previous.name}, unasked.`);
}

/** After a failure, a process that nobody asked for must resume a session that holds every effect and its receipt. */
function repeatedEffect(entries: Entry[], previous: AgentProcess, next: AgentProcess): string | undefined {
  const { id: runId, attempt } = previous.started.run;
  const since = entries.slice(entries.indexOf(startOf(entries, previous.started.run)));
  const excused = since.some(
    (entry) =>
      (entry.author.kind === 'person' && entry.type !== 'task.retry_requested') ||
      entry.type === 'retry.admitted' ||
      entry.type === 'run.stop_ordered' ||
      (entry.type === 'run.ended' && entry.runId === runId && entry.data.state === 'succeeded'),
  );
  if (excused && next.started.run.id !== runId) return undefined;
  const receipted = since.flatMap((entry) =>
    entry.type === 'runner.event' &&
    entry.runId === runId &&
    entry.attempt === attempt &&
    entry.data.signal === 'action_receipted'
      ? [entry.data.id]
      : [],
  );
  const resumes = next.started.resume.checkpoint?.providerSessionId === previous.session;
  return previous.effects.find((call) => !resumes || !receipted.includes(call));
}
