import type { RulesDiff } from '@runledger/client';
import { changedAnswers } from '@runledger/protocol/standing.js';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { counted, number } from '../parts/format.js';
import { taskHref } from '../shell/address.js';
import { useSession } from '../shell/session.js';
import { Redecision, SideBySide } from './redecision.js';

const sides: [string, string] = ['In force', 'Proposed'];
const shownAtOnce = 20;

export const answersSummary = ({ tasks, examined }: RulesDiff): string =>
  `Answers would change for ${number(tasks.length)} of ${counted(examined, 'task')}`;

export function Diff({ diff }: { diff: RulesDiff }): ReactNode {
  const { changes, tasks, decisions, unreadable } = diff;
  const shown = (value: unknown): string => [value].flat().join(', ') || 'none';
  return (
    <>
      {changes.map(({ key, before, after }) => (
        <p key={key} className="key-change">
          <code>{key}</code> <del>{shown(before)}</del> → <ins>{shown(after)}</ins>
        </p>
      ))}
      {unreadable.length > 0 && (
        <p>Left out for a record that cannot be read: {unreadable.map(({ id }) => id).join(', ')}.</p>
      )}
      <h3 className="group">{answersSummary(diff)}</h3>
      <Some items={tasks}>
        {({ id, tenant, causes, before, after }, key) => (
          <SideBySide key={key} sides={sides} pairs={changedAnswers(before, after)}>
            <TaskLink id={id} tenant={tenant} /> <span className="muted">through {causes.join(', ')}</span>
          </SideBySide>
        )}
      </Some>
      <h3 className="group">
        A past decision would have differed in {counted(decisions.length, 'task')}
        {decisions.length > 0 && (
          <span className="why">Only the first of each: what would have followed cannot be known.</span>
        )}
      </h3>
      <Some items={decisions}>
        {(divergence, key) => (
          <Redecision key={key} divergence={divergence}>
            <TaskLink id={divergence.taskId} tenant={divergence.tenant} at={divergence.revision} />{' '}
            <span className="muted">
              at revision {divergence.revision}, through {divergence.causes.join(', ')}
            </span>
          </Redecision>
        )}
      </Some>
    </>
  );
}

function Some<Item>({
  items,
  children,
}: {
  items: Item[];
  children: (item: Item, key: number) => ReactNode;
}): ReactNode {
  const [count, setCount] = useState(shownAtOnce);
  return (
    <>
      {items.slice(0, count).map(children)}
      {items.length > count && (
        <p className="change">
          <button onClick={() => setCount(count * 2)}>Show more of the other {number(items.length - count)}</button>
        </p>
      )}
    </>
  );
}

function TaskLink({ id, tenant, at }: { id: string; tenant: string; at?: number }): ReactNode {
  if (tenant === useSession().tenant) return <Link href={taskHref(id, { at })}>{id}</Link>;
  return (
    <a href={taskHref(id, { at, tenant })}>
      {tenant} / {id}
    </a>
  );
}
