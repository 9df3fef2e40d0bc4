import type { TaskView } from '@runledger/client';
import type { ReactNode } from 'react';
import { field, ignoreSecondClick, submitting } from '../parts/form.js';
import { LongText } from '../parts/long-text.js';
import { Problem } from '../parts/states.js';
import { useSession } from '../shell/session.js';
import { useCommand } from './use-command.js';

interface Props {
  task: TaskView;
  maySteer: boolean;
}

export function Requests(props: Props): ReactNode {
  return props.task.requests.map((request) => <Request key={request.id} request={request} {...props} />);
}

function Request({ task, maySteer, request }: Props & { request: TaskView['requests'][number] }): ReactNode {
  const { ledger } = useSession();
  const { mutate, isPending, error } = useCommand(task.id);
  const isApproval = request.kind === 'approval';
  const title = isApproval ? 'The agent asks for approval' : 'The agent asks';
  const answer = submitting((form) => {
    const approved = isApproval ? field(form, 'verdict') === 'approve' : undefined;
    mutate(() => ledger.answerRequest(task.id, request.id, { answer: field(form, 'answer') || undefined, approved }));
  });
  return (
    <form className="panel request stack" aria-label={title} onSubmit={answer} onClickCapture={ignoreSecondClick}>
      <h2 className="label">{title}</h2>
      <LongText text={request.prompt ?? 'Its words were erased, or not given.'} />
      {maySteer && (
        <fieldset className="buttons" disabled={isPending}>
          <textarea
            name="answer"
            rows={1}
            aria-label="Your answer"
            placeholder={isApproval ? 'A note, if you like' : 'Your answer'}
            required={!isApproval}
          />
          {isApproval && (
            <button name="verdict" value="deny">
              Deny
            </button>
          )}
          <button className="primary" name="verdict" value="approve">
            {isApproval ? 'Approve' : 'Answer'}
          </button>
        </fieldset>
      )}
      <Problem error={error} />
    </form>
  );
}
