import type { EntryOf, MirrorEntry } from '@runledger/domain';

type Data<Type extends MirrorEntry['type']> = EntryOf<Type>['data'];

const changers = { person: 'A person', agent: 'An agent', system: 'The system' };

function changed({ by, sourceStatus, assignee, blockedBy, reason }: Data<'mirror.task_changed'>): string {
  const changes = [
    sourceStatus && `the status to ${sourceStatus}`,
    assignee !== undefined && `the assignee to ${assignee ?? 'no agent'}`,
    blockedBy && `the dependencies to ${blockedBy.join(', ') || 'nothing'}`,
  ];
  return `${changers[by]} set ${changes.filter(Boolean).join(', and ')}${reason ? ` (${reason})` : ''}.`;
}

function runSeen(seen: Data<'mirror.run_seen'>, run: string): string {
  const { sourceStatus, failure, providerWorkStarted, checkpoint, abandoned } = seen;
  const parts = [
    `run ${run} is ${sourceStatus}${failure ? `, with ${failure.code}` : ''}`,
    providerWorkStarted === false && 'no provider work started',
    checkpoint &&
      `it ${checkpoint.cursor === null ? 'inherited' : 'saved'} a checkpoint of ${checkpoint.providerSessionId}`,
    abandoned && "its controller's lease has run out",
  ];
  return `Snapshot: ${parts.filter(Boolean).join('; ')}.`;
}

function coordinatorSeen(
  { sourcePhase, sourceCode, recoveries }: Data<'mirror.coordinator_seen'>,
  run: string,
): string {
  const history = recoveries.length > 0 ? `, after ${recoveries.join(', ')}` : '';
  return `Snapshot: the coordinator of run ${run} is in ${sourcePhase}${sourceCode ? `, with ${sourceCode}` : ''}${history}.`;
}

/** What the mirrored system did, in its own terms. */
export const mirrorSentences: { [Type in MirrorEntry['type']]: (data: Data<Type>, run: string) => string } = {
  'mirror.created': ({ assignee }) => `The task was created${assignee === null ? '' : `, for ${assignee}`}.`,
  'mirror.task_changed': changed,
  'mirror.task_seen': ({ sourceStatus }) => `Snapshot: the task is ${sourceStatus}.`,
  'mirror.commented': ({ byPerson }) => (byPerson ? 'A person commented.' : 'A comment was added.'),
  'mirror.decided': ({ run, to, reason, applied }) =>
    `Decided on ${to} for run ${run} (${reason})${applied ? '' : ', and did not apply it'}.`,
  'mirror.card_seen': ({ kind, status, owner, cause }) =>
    `Snapshot: a recovery card (${kind}) for the ${owner} is ${status}, with the cause ${cause}.`,
  'mirror.run_created': ({ agent }, run) => `Run ${run} was created for ${agent}.`,
  'mirror.run_seen': runSeen,
  'mirror.coordinator_seen': coordinatorSeen,
  'mirror.result_saved': ({ claim }, run) =>
    claim
      ? `Saved the result of run ${run}: ${claim.disposition}.`
      : `Kept a result of run ${run} that does not count.`,
  'mirror.logged': ({ eventType }, run) => `Run ${run} logged ${eventType}.`,
};
