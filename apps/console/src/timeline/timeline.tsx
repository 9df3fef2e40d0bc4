import type { Explanation, TaskView, TimelineItem } from '@runledger/client';
import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { Clock, shortId } from '../parts/format.js';
import { Icon, type Glyph } from '../parts/icon.js';
import { Panel } from '../parts/panel.js';
import { policiesQuery } from '../rules/policies.js';
import { setParams, useParams } from '../shell/address.js';
import { useSession } from '../shell/session.js';
import { authorName } from '../task/use-task.js';
import { Chart } from './chart.js';

const legend: [Glyph, string][] = [
  ['flag', 'checkpoint'],
  ['restart', 'controller restart'],
  ['stop', 'stop'],
  ['file', 'result'],
  ['alert', 'stuck'],
];

/** The present is drawn, so that the chart holds still under the slider, unless it is too long to reach that far back. */
function drawn(present: Explanation, shown: Explanation): Explanation {
  const last = shown.timeline.at(-1)?.revision ?? 0;
  return present.omitted > 0 && !present.timeline.some(({ revision }) => revision === last) ? shown : present;
}

/** The slider moves at once. The address, and with it the page, follows several times a second. */
function usePosition(items: TimelineItem[], shown: TaskView): [number, (column: number) => void] {
  const { at } = useParams();
  const [dragged, setDragged] = useState<number>();
  const wanted = useRef<{ at: number | undefined }>(null);
  const timer = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);

  function move(column: number): void {
    setDragged(column);
    if (!wanted.current)
      timer.current = window.setTimeout(() => {
        setParams({ at: wanted.current?.at });
        wanted.current = null;
        setDragged(undefined);
      }, 120);
    wanted.current = { at: items[column]?.revision };
  }
  const revision = Number(at) || shown.revision;
  const settled = at === undefined ? items.length : items.findLastIndex((item) => item.revision <= revision);
  return [dragged ?? Math.max(0, settled), move];
}

export function Timeline({ present, shown }: { present: Explanation; shown: Explanation }): ReactNode {
  const { timeline: items, task } = drawn(present, shown);
  const [position, move] = usePosition(items, shown.task);
  const item = items[position];
  const tools = (
    <div className="buttons">
      <RulesChoice shown={shown.task.rules} />
      <button aria-label="Earlier" disabled={position === 0} onClick={() => move(position - 1)}>
        <Icon name="left" />
      </button>
      <button aria-label="Later" disabled={!item} onClick={() => move(position + 1)}>
        <Icon name="right" />
      </button>
      <button disabled={!item} onClick={() => move(items.length)}>
        Now
      </button>
    </div>
  );
  return (
    <Panel title="Timeline" tools={tools} className="timeline">
      <Chart items={items} runs={task.runs} shown={shown.task} position={position} move={move} />
      <footer>
        {item ? (
          <p>
            <span className="revision">{item.revision}</span> <Clock time={item.at} />{' '}
            <bdi className="author">{authorName(item)}</bdi> {item.summary}
          </p>
        ) : (
          <p className="muted">Drag the slider, or click the chart, to see the task as it then stood.</p>
        )}
        <ul className="legend">
          {legend.map(([glyph, meaning]) => (
            <li key={glyph}>
              <Icon name={glyph} /> {meaning}
            </li>
          ))}
        </ul>
      </footer>
    </Panel>
  );
}

function RulesChoice({ shown }: { shown: string }): ReactNode {
  const { rules = '' } = useParams();
  const { data = [] } = useQuery(policiesQuery(useSession().ledger));
  const ids = [...new Set(data.map(({ id }) => id))];
  if (ids.length < 2) return null;
  return (
    <select
      aria-label="Policy"
      value={rules === '' || ids.includes(rules) ? rules : shown}
      onChange={({ target }) => setParams({ rules: target.value })}
    >
      <option value="">Policy of the time</option>
      {ids.map((id) => (
        <option key={id} value={id}>
          Policy {shortId(id)} {id === ids[0] && '(in force)'}
        </option>
      ))}
    </select>
  );
}
