import type { Explanation, TaskView } from '@runledger/client';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { dateTime, shortId } from '../parts/format.js';
import { StateBadge } from '../parts/standing.js';
import { Loaded, Problem } from '../parts/states.js';
import { Artifacts } from '../run/artifacts.js';
import { Transcript } from '../run/transcript.js';
import { useTranscript } from '../run/use-transcript.js';
import { Waterfall } from '../run/waterfall.js';
import { href, hrefWith, useParams } from '../shell/address.js';
import { useSession } from '../shell/session.js';
import { Actions } from '../steer/actions.js';
import { Composer } from '../steer/composer.js';
import { Requests } from '../steer/requests.js';
import { Timeline } from '../timeline/timeline.js';
import { Answers } from './answers.js';
import { Comparison, Details, Usage } from './details.js';
import { History } from './history.js';
import { NextStep } from './next-step.js';
import { useOtherwise, usePresent } from './use-task.js';

export function TaskPage({ id }: { id: string }): ReactNode {
  const present = usePresent(id);
  return (
    <div className="stack">
      <title>{`${present.data?.task.title ?? id} · Runledger`}</title>
      <nav className="crumbs" aria-label="Breadcrumbs">
        <Link href={href('/')}>Tasks</Link> / <code>{id}</code>
      </nav>
      <Loaded query={present}>{(explanation) => <Task present={explanation} />}</Loaded>
    </div>
  );
}

function Task({ present }: { present: Explanation }): ReactNode {
  const { at, rules, run: runId } = useParams();
  const otherwise = useOtherwise(present, at, rules);
  const isPresent = at === undefined && rules === undefined;
  const shown = (isPresent ? undefined : otherwise.data) ?? present;
  const { task } = shown;
  const isPast = at !== undefined && shown !== present;
  const maySteer = useSession().maySteer && isPresent && !task.mirror;
  const run = task.runs.find(({ id }) => id === runId) ?? task.runs.at(-1);
  const transcript = useTranscript(run?.id, isPast ? task.revision : undefined);

  return (
    <>
      <div className="page-head">
        <Title task={task} />
        {maySteer && <Actions explanation={present} />}
        {!isPresent && (
          <p className="elsewhen" role="status">
            {isPast ? `As of ${dateTime(shown.at)}` : 'Now'}
            {rules !== undefined && `, under policy ${shortId(task.rules)}`}
            <Link href={hrefWith({ at: undefined, rules: undefined })}>Back to the present</Link>
          </p>
        )}
      </div>
      <Problem error={otherwise.error} />
      <Answers explanation={shown} />
      <NextStep explanation={shown} />
      <Requests task={task} maySteer={maySteer} />
      <Timeline present={present} shown={shown} />
      <Comparison runs={shown.comparison} />
      <div className="columns">
        <History explanation={shown} />
        <Transcript runs={task.runs} run={run} transcript={transcript}>
          {maySteer && <Composer explanation={present} />}
        </Transcript>
      </div>
      <div className="columns">
        <div className="stack">
          <Artifacts run={run} page={transcript.data} />
          <Waterfall run={run} until={isPast ? shown.at : undefined} />
        </div>
        <div className="stack">
          <Usage usage={task.usage} />
          <Details task={task} />
        </div>
      </div>
    </>
  );
}

function Title({ task }: { task: TaskView }): ReactNode {
  return (
    <div className="title">
      <h1>{task.title ?? 'Erased'}</h1>
      <StateBadge task={task} />
      {task.mirror && <span className="badge">Mirror of {task.mirror.system}</span>}
    </div>
  );
}
