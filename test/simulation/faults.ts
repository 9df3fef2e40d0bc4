/** A mistake that a change to the product could make, and the check that must notice it. */
export interface Fault {
  name: string;
  file: string;
  /** Occurs exactly once in the file. */
  right: string;
  wrong: string;
  breaks: string;
}

const domain = 'libs/domain/src';

export const faults: Fault[] = [
  {
    name: 'a run starts while the last one is being finalized',
    file: `${domain}/rules/gates.ts`,
    right: 'refuse(ownsTask(last),',
    wrong: 'refuse(last.ended === null,',
    breaks: 'single_owner',
  },
  {
    name: 'a failure is taken for proof that the process has stopped',
    file: `${domain}/rules/stop-proof.ts`,
    right: 'if (requested) return null;',
    wrong: "if (requested) return run.failure ? 'proved' : null;",
    breaks: 'stop_proved',
  },
  {
    name: 'a checkpoint is resumed over an action with no receipt',
    file: `${domain}/rules/run-outcome.ts`,
    right: 'when(unknown !== null,',
    wrong: 'when(unknown !== null && checkpoint === null,',
    breaks: 'actions_receipted',
  },
  {
    name: 'a run takes a message that came after its start',
    file: `${domain}/evolve/conversation.ts`,
    right: 'input.revision < run.attempt.revision',
    wrong: 'input.revision < revision',
    breaks: 'messages_kept',
  },
  {
    name: 'each automatic run resets the count',
    file: `${domain}/evolve/task.ts`,
    right: 'task.automaticRuns + Number(entry.data.automatic)',
    wrong: '0',
    breaks: 'bounded_runs',
  },
  {
    name: 'nobody is asked about a silent controller',
    file: `${domain}/rules/presentation.ts`,
    right: 'when(silence !== undefined && silence <= now,',
    wrong: 'when(false,',
    breaks: 'no_dead_end',
  },
  {
    name: 'Retry is offered when a press would only join another',
    file: `${domain}/view/view.ts`,
    right: 'retry.value?.joins === false',
    wrong: 'retry.value !== null',
    breaks: 'retry_offered_when_admitted',
  },
  {
    name: 'a fact of an old generation is accepted',
    file: `${domain}/decide/controller.ts`,
    right: 'command.data.generation < run.generation',
    wrong: 'false',
    breaks: 'generations_fenced',
  },
];
