import type { Explanation, TaskView } from '@runledger/client';
import { useState, type ReactNode } from 'react';
import { ignoreSecondClick } from '../parts/form.js';
import { Icon, type Glyph } from '../parts/icon.js';
import { Problem } from '../parts/states.js';
import { useSession } from '../shell/session.js';
import { strategies } from '../task/answers.js';
import { AttestDialog, EditDialog } from './dialogs.js';
import { useCommand } from './use-command.js';

/** The run that only a person can vouch for, if one of this task's stands in the way. */
function unprovenRun({ next, retry, runs }: TaskView): string | undefined {
  if (next?.action === 'attest' && next.taskId === undefined) return next.runId;
  return retry.reason === 'process_stop_unproven' ? runs.at(-1)?.id : undefined;
}

function isPaused({ task: { next }, timeline }: Explanation): boolean {
  const last = timeline.findLast(({ type }) => type === 'task.paused' || type === 'task.resumed');
  return last ? last.type === 'task.paused' : next?.action === 'resume' && next.taskId === undefined;
}

function mayStop({ next, runs }: TaskView): boolean {
  if (next?.action === 'acknowledge_stop') return false;
  return next?.action === 'start_run' || runs.at(-1)?.state === 'running' || runs.at(-1)?.state === 'retry_scheduled';
}

export function Actions({ explanation }: { explanation: Explanation }): ReactNode {
  const { ledger } = useSession();
  const { task } = explanation;
  const { id, next, retry } = task;
  const command = useCommand(id);
  const [dialog, setDialog] = useState<ReactNode>();
  function onClose(): void {
    setDialog(undefined);
    command.reset();
  }
  const dialogProps = { task, send: command.mutateAsync, onClose };
  const [newest, unproven] = [task.runs.at(-1), unprovenRun(task)];

  const button = (icon: Glyph, label: string, onClick: () => void, className?: 'primary'): ReactNode => (
    <button className={className} disabled={command.isPending} onClick={onClick}>
      <Icon name={icon} /> {label}
    </button>
  );
  const send = (call: () => Promise<unknown>) => () => command.mutate(call);

  return (
    <>
      <div className="buttons" role="group" aria-label="Actions" onClickCapture={ignoreSecondClick}>
        {button('edit', 'Edit', () => setDialog(<EditDialog {...dialogProps} />))}
        {isPaused(explanation)
          ? button(
              'play',
              'Resume',
              send(() => ledger.resumeTask(id)),
              'primary',
            )
          : next &&
            button(
              'pause',
              'Pause',
              send(() => ledger.pauseTask(id)),
            )}
        {mayStop(task) &&
          button(
            'stop',
            'Stop',
            send(() => ledger.stopTask(id)),
          )}
        {next?.action === 'release' &&
          button(
            'play',
            'Release',
            send(() => ledger.audit.releaseTask(id)),
            'primary',
          )}
        {unproven !== undefined &&
          button('shield', 'Attest', () => setDialog(<AttestDialog runId={unproven} {...dialogProps} />), 'primary')}
        {retry.strategy &&
          newest &&
          button(
            'retry',
            `Retry: ${strategies[retry.strategy]}`,
            send(() => ledger.retryTask(id, newest.id)),
            'primary',
          )}
      </div>
      {dialog ?? <Problem error={command.error} />}
    </>
  );
}
