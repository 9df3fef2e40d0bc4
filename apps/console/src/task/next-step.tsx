import type { Explanation, TaskView } from '@runledger/client';
import { nextSentences } from '@runledger/protocol/standing.js';
import { wayOut } from '@runledger/protocol/way-out.js';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { dateTime } from '../parts/format.js';
import { Redecision } from '../rules/redecision.js';
import { taskHref } from '../shell/address.js';

export function NextStep({ explanation: { task, divergence } }: { explanation: Explanation }): ReactNode {
  return (
    <>
      <p className="next">
        <span className="label">Next</span>
        <span>
          {sentence(task)} {task.blocker && `The agent waits for ${task.blocker.owner}: ${task.blocker.unblockAction}`}
        </span>
      </p>
      {divergence && (
        <div className="panel">
          <Redecision divergence={divergence}>
            These rules would have decided otherwise at revision {divergence.revision}.
          </Redecision>
        </div>
      )}
    </>
  );
}

function sentence(task: TaskView): ReactNode {
  const { next } = task;
  if (task.mirror || !next) return wayOut({ ...task, lastRun: task.runs.at(-1) ?? null });
  return (
    <>
      {nextSentences[next.action]}
      {next.taskId !== undefined && (
        <>
          : <Link href={taskHref(next.taskId)}>{next.taskId}</Link>
        </>
      )}
      {next.dueAt !== undefined && `, due at ${dateTime(next.dueAt)}`}.
    </>
  );
}
