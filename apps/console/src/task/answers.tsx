import type { Explanation, Grounds, Resume, RetryStrategy, TaskView, TimelineItem } from '@runledger/client';
import { reasonText } from '@runledger/protocol/reasons.js';
import type { ReactNode } from 'react';
import { capitalised } from '../parts/format.js';
import { Icon } from '../parts/icon.js';
import { Revision, RuledOut } from './grounds.js';

export const strategies: Record<RetryStrategy, string> = {
  continue: 'resumes the session',
  fresh_session: 'starts fresh',
  finalize_result: 'applies the saved result',
};

const retryAnswer = ({ strategy }: TaskView['retry']): string =>
  strategy ? `Allowed: ${strategies[strategy]}` : 'Not allowed';

function resumeAnswer({ runId, usable, skipped }: Resume): ReactNode {
  if (runId === null) return 'None';
  const notes = [!usable && 'not usable', skipped.length > 0 && `skipping ${skipped.length}`].filter(Boolean);
  return (
    <>
      {runId} {notes.length > 0 && <small>{notes.join(', ')}</small>}
    </>
  );
}

export function Answers({ explanation: { task, grounds, timeline } }: { explanation: Explanation }): ReactNode {
  const statusSet = { reason: task.statusReason, evidence: [task.statusVersion], passed: [] };
  const shown = { ...grounds.presentation, reason: task.presentation.reason };
  return (
    <div className="answers">
      <Answer name="Status" answer={capitalised(task.status)} reason={shown.reason}>
        <Basis title="Why it stands so" grounds={shown} timeline={timeline} />
        <Basis title="What set the status" grounds={statusSet} timeline={timeline} />
      </Answer>
      <Answer name="Retry" answer={retryAnswer(task.retry)} reason={task.retry.reason}>
        <Basis title="Why" grounds={grounds.retry} timeline={timeline} />
      </Answer>
      <Answer name="Resume source" answer={resumeAnswer(task.resume)} reason={task.resume.reason}>
        <Basis title="Why" grounds={grounds.resume} timeline={timeline} />
        {grounds.kept && <Basis title="Why no older run" grounds={grounds.kept} timeline={timeline} />}
      </Answer>
    </div>
  );
}

function Answer({
  name,
  answer,
  reason,
  children,
}: {
  name: string;
  answer: ReactNode;
  reason: string;
  children: ReactNode;
}): ReactNode {
  return (
    <details className="panel answer" aria-label={name}>
      <summary>
        <span className="label">
          {name} <Icon name="right" />
        </span>
        <strong>{answer}</strong>
        <span className="muted">{reasonText(reason)}</span>
      </summary>
      {children}
    </details>
  );
}

function Basis({ title, grounds, timeline }: { title: string; grounds: Grounds; timeline: TimelineItem[] }): ReactNode {
  return (
    <div className="basis">
      <p className="label">{title}</p>
      <p>
        {reasonText(grounds.reason)} <code>{grounds.reason}</code>
      </p>
      <ul>
        {grounds.evidence.map((revision) => (
          <li key={revision}>
            <Revision revision={revision} />
            <span>{timeline.find((item) => item.revision === revision)?.summary}</span>
          </li>
        ))}
      </ul>
      <RuledOut reasons={grounds.passed} />
    </div>
  );
}
