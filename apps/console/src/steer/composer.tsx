import type { Explanation } from '@runledger/client';
import { isRefusal } from '@runledger/client/error.js';

import { limits } from '@runledger/protocol/limits.js';
import { useMutation, useQueryClient } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import { submitting } from '../parts/form.js';
import { counted } from '../parts/format.js';
import { LongText } from '../parts/long-text.js';
import { useStored } from '../parts/stored.js';
import { useSession } from '../shell/session.js';
import { taskKey } from '../task/use-task.js';
import { useOutbox, type Pending } from './outbox.js';

/** An older message may no longer be meant, so it waits for its author instead of being sent when the page opens. */
const resendWithinMs = 10 * 60_000;

/** Sending moves the text out of the box and into the outbox at once. Nothing that happens later touches the box. */
export function Composer({ explanation: { task, timeline } }: { explanation: Explanation }): ReactNode {
  const session = useSession();
  const scope = JSON.stringify([session.id, session.tenant, task.id]);
  const [draft, setDraft] = useStored(sessionStorage, `runledger.draft ${scope}`);
  const { messages, add, remove } = useOutbox(`runledger.outbox ${scope}`);
  const recorded = timeline.filter(({ type }) => type === 'task.message_sent');
  const isTooLong = draft.length > limits.textLength;
  const maySend = draft.trim() !== '' && !isTooLong;

  function send(): void {
    if (!maySend) return;
    add(draft);
    setDraft('');
  }

  function takeBack({ body, clientRequestId }: Pending): void {
    setDraft(draft ? `${body}\n\n${draft}` : body);
    remove(clientRequestId);
  }

  return (
    <form className="composer" aria-label="Composer" onSubmit={submitting(send)}>
      {messages.map((message) => (
        <PendingMessage
          key={message.clientRequestId}
          taskId={task.id}
          message={message}
          isRecorded={recorded.some(({ data }) => data.key === message.clientRequestId)}
          remove={remove}
          takeBack={() => takeBack(message)}
        />
      ))}
      <textarea
        aria-label="Message"
        placeholder="Message the agent"
        rows={2}
        value={draft}
        onChange={({ target }) => setDraft(target.value)}
        onKeyDown={({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && send()}
      />
      <div className="buttons">
        <span className="muted" role="status">
          {isTooLong && `A message holds at most ${counted(limits.textLength, 'character')}. `}
          {task.pendingMessages > 0 && `${counted(task.pendingMessages, 'message')} recorded for the next run.`}
        </span>
        <button className="primary" disabled={!maySend} title="Ctrl+Enter">
          Send
        </button>
      </div>
    </form>
  );
}

interface PendingProps {
  taskId: string;
  message: Pending;
  isRecorded: boolean;
  remove: (clientRequestId: string) => void;
  takeBack: () => void;
}

function PendingMessage({ taskId, message, isRecorded, remove, takeBack }: PendingProps): ReactNode {
  const { ledger } = useSession();
  const queries = useQueryClient();
  const { clientRequestId, body, writtenAt } = message;
  const { mutate, error, isPending } = useMutation({
    // A task's messages go one at a time, in order.
    scope: { id: taskId },
    mutationFn: () => ledger.sendMessage(taskId, body, { idempotencyKey: clientRequestId, retryMs: 60_000 }),
    onSuccess() {
      remove(clientRequestId);
      void queries.invalidateQueries({ queryKey: taskKey(taskId) });
    },
  });
  const [sendsItself] = useState(() => !isRecorded && Date.now() - writtenAt < resendWithinMs);
  useEffect(() => {
    if (sendsItself) mutate();
  }, [sendsItself, mutate]);
  useEffect(() => {
    if (isRecorded) remove(clientRequestId);
  }, [isRecorded, remove, clientRequestId]);

  const outcome = isRefusal(error) ? `Refused. ${error.message}` : 'Not confirmed. Sending it again cannot repeat it.';
  return (
    <div className="pending" role="group" aria-label="Pending message">
      <LongText text={body} />
      <div className="buttons">
        <span className="muted" role="status">
          {isPending ? 'Sending…' : outcome}
        </span>
        {!isPending && (
          <>
            {/* While its fate is unknown, an edited copy could arrive beside it. */}
            {(error === null || isRefusal(error)) && (
              <button type="button" onClick={takeBack}>
                Edit
              </button>
            )}
            <button type="button" onClick={() => mutate()}>
              Send again
            </button>
          </>
        )}
      </div>
    </div>
  );
}
