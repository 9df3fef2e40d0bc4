import type { TaskView } from '@runledger/client';
import type { ReactNode } from 'react';
import { Dialog } from '../parts/dialog.js';
import { field, lines } from '../parts/form.js';
import { capitalised } from '../parts/format.js';
import { statuses } from '../parts/standing.js';
import { useSession } from '../shell/session.js';

interface Props {
  task: TaskView;
  send: (command: () => Promise<unknown>) => Promise<unknown>;
  onClose: () => void;
}

export function AttestDialog({ task, runId, send, onClose }: Props & { runId: string }): ReactNode {
  const { ledger } = useSession();
  const attest = (form: FormData) => send(() => ledger.attestStop(task.id, { runId, reason: field(form, 'reason') }));
  return (
    <Dialog title="Attest that the run has stopped" confirm="Attest" action={attest} onClose={onClose}>
      <p>
        Nothing proves that the processes of <code>{runId}</code> are gone. If they are alive, another run may repeat
        their work. Your name and your reason go on the record.
      </p>
      <label className="field">
        How do you know?
        <textarea name="reason" rows={3} required />
      </label>
    </Dialog>
  );
}

export function EditDialog({ task, send, onClose }: Props): ReactNode {
  const { ledger } = useSession();
  // Only what was changed is sent: even an unchanged status would be recorded as a person's choice.
  async function save(form: FormData): Promise<void> {
    const [assignee, blockedBy] = [field(form, 'assignee') || null, lines(field(form, 'blockedBy'))];
    const edit = {
      status: statuses.find((status) => status === field(form, 'status') && status !== task.status),
      assignee: assignee === task.assignee ? undefined : assignee,
      blockedBy: blockedBy.join('\n') === task.blockedBy.join('\n') ? undefined : blockedBy,
    };
    if (Object.values(edit).some((value) => value !== undefined)) await send(() => ledger.editTask(task.id, edit));
  }
  return (
    <Dialog title="Edit the task" confirm="Save" action={save} onClose={onClose}>
      <label className="field">
        Status
        <select name="status" defaultValue={task.status}>
          {statuses.map((status) => (
            <option key={status} value={status}>
              {capitalised(status)}
            </option>
          ))}
        </select>
      </label>
      <label className="field">
        Agent
        <input name="assignee" defaultValue={task.assignee ?? ''} />
      </label>
      <label className="field">
        Depends on these tasks, one id a line
        <textarea name="blockedBy" rows={3} defaultValue={task.blockedBy.join('\n')} />
      </label>
    </Dialog>
  );
}
