import type { TaskSummary } from '@runledger/client';
import { reasons, reasonText } from '@runledger/protocol/reasons.js';
import { useEffect, type KeyboardEvent, type ReactNode } from 'react';
import { WindowVirtualizer } from 'virtua';
import { Link } from 'wouter';
import { Ago, capitalised, counted, dollars } from '../parts/format.js';
import { StateBadge } from '../parts/standing.js';
import { Empty, Loaded, Loading } from '../parts/states.js';
import { href, hrefWith, taskHref } from '../shell/address.js';
import { Filters, useFilter } from './filters.js';
import type { Row } from './rows.js';
import { useTasks, type Tasks } from './use-tasks.js';

const steps: Partial<Record<string, number>> = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = steps[event.key];
  const isTyping = event.target instanceof HTMLInputElement && event.key !== 'ArrowDown';
  if (!step || isTyping || event.target instanceof HTMLSelectElement) return;
  event.preventDefault();
  const links = [...event.currentTarget.querySelectorAll<HTMLElement>('.task-row')];
  links[links.findIndex((link) => link === event.target) + step]?.focus();
}

export function TasksPage(): ReactNode {
  const filter = useFilter();
  const tasks = useTasks(filter);
  return (
    <div className="stack" onKeyDown={moveFocus}>
      <title>Tasks · Runledger</title>
      <div className="page-head">
        <h1>Tasks</h1>
        <Filters />
      </div>
      <Loaded query={tasks}>
        {({ rows, parked }) => (
          <>
            <Parked parked={parked} />
            <div className="panel tasks">
              {rows.length === 0 && <Nothing isFiltered={Object.values(filter).some(Boolean)} />}
              <WindowVirtualizer data={rows} bufferSize={600}>
                {(row) => <ListRow key={row.key} row={row} loadMore={tasks.loadMore} />}
              </WindowVirtualizer>
            </div>
          </>
        )}
      </Loaded>
    </div>
  );
}

function Nothing({ isFiltered }: { isFiltered: boolean }): ReactNode {
  return isFiltered ? (
    <Empty title="No task matches">
      <Link href={href('/')}>Clear the filters</Link>
    </Empty>
  ) : (
    <Empty title="No tasks yet">
      Create one with <code>runledger task create</code>, and it appears here.
    </Empty>
  );
}

function Parked({ parked }: Pick<Tasks, 'parked'>): ReactNode {
  if (parked.length === 0) return null;
  return (
    <p className="notice warn">
      A read model could not take in these tasks, so the list may lack them:
      {[...new Set(parked.map(({ taskId }) => taskId))].map((id) => (
        <Link key={id} href={taskHref(id)}>
          {id}
        </Link>
      ))}
    </p>
  );
}

function ListRow({ row, loadMore }: { row: Row; loadMore: () => unknown }): ReactNode {
  switch (row.kind) {
    case 'task':
      return <TaskRow task={row.task} />;
    case 'heading':
      return (
        <div className="group">
          <h2>{row.text}</h2>
        </div>
      );
    case 'more':
      return <More load={loadMore} />;
    case 'cause':
      return (
        <div className="group stuck">
          <h2>
            Stuck on <code>{row.reason}</code>
          </h2>
          <span className="why">{reasonText(row.reason in reasons ? row.reason : 'run_failed')}</span>
          {row.total && (
            <span>
              {counted(row.total.tasks, 'task')}, the oldest <Ago time={row.total.since} />
            </span>
          )}
          {row.hasMore && <Link href={hrefWith({ reason: row.reason })}>Show all</Link>}
        </div>
      );
  }
}

/** It is rendered only when the list has been scrolled near its end. */
function More({ load }: { load: () => unknown }): ReactNode {
  useEffect(() => void load(), [load]);
  return <Loading />;
}

function TaskRow({ task }: { task: TaskSummary }): ReactNode {
  const { id, title, status, assignee, presentation, usage, next, mirror } = task;
  return (
    <Link className="task-row" href={taskHref(id)}>
      <span className="state">
        <StateBadge task={task} />
      </span>
      <span className="name">
        <bdi>{title ?? 'Erased'}</bdi> <code>{id}</code> {mirror && <span className="badge">mirror</span>}
      </span>
      <span className="why">{next && !presentation.stuck && reasonText(presentation.reason)}</span>
      <span className="wide">{capitalised(status)}</span>
      <span className="wide">{assignee}</span>
      <span className="wide figure">{usage.costUsd !== null && dollars(usage.costUsd)}</span>
      <span className="figure">
        <Ago time={presentation.since} />
      </span>
    </Link>
  );
}
