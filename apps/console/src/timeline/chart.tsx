import type { RunView, TaskView, TimelineItem } from '@runledger/client';
import {
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type MouseEvent,
  type ReactNode,
  type RefObject,
} from 'react';
import { counted, spaced } from '../parts/format.js';
import { setParams } from '../shell/address.js';
import { Arrow, Axis, Lanes, sizes, xOf, yOf } from './drawing.js';
import { lanesOf, type Lane } from './lanes.js';

const narrowestStep = 14;
const thumbWidth = 16;

const clamp = (value: number, min: number, max: number): number => Math.min(max, Math.max(min, value));

interface Props {
  items: TimelineItem[];
  runs: RunView[];
  /** The task as it stood at the slider. */
  shown: TaskView;
  position: number;
  move: (column: number) => void;
}

/** The width that is left beside the lanes' names. */
function useRoom(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const chart = element.current;
    if (!chart) return undefined;
    const observer = new ResizeObserver(() =>
      setWidth(chart.clientWidth - (chart.firstElementChild?.clientWidth ?? 0)),
    );
    observer.observe(chart);
    return () => observer.disconnect();
  }, [element]);
  return width;
}

export function Chart({ items, runs, shown, position, move }: Props): ReactNode {
  const lanes = useMemo(() => lanesOf(items, runs), [items, runs]);
  const scroller = useRef<HTMLDivElement>(null);
  const room = useRoom(scroller);
  const now = items.length;
  const step = Math.max(narrowestStep, (room - sizes.left - sizes.right) / now);
  const [width, height] = [Math.floor(xOf(now, step) + sizes.right), sizes.axis + (lanes.length + 1) * sizes.lane];
  const x = xOf(position, step);

  const y = yOf(lanes.findLastIndex(({ bars }) => bars.some(({ from }) => from <= position)));

  // The slider's column, and the newest run at it, stay in view.
  useEffect(() => {
    const view = scroller.current;
    view?.scrollTo({
      left: clamp(view.scrollLeft, x + sizes.right - room, x - room / 2),
      top: clamp(view.scrollTop, y + 2 * sizes.lane - view.clientHeight, y - 2 * sizes.lane),
    });
  }, [x, y, room]);

  function jump({ clientX, currentTarget }: MouseEvent): void {
    const column = Math.round((clientX - currentTarget.getBoundingClientRect().left - sizes.left) / step);
    move(clamp(column, 0, now));
  }

  return (
    <div className="chart" ref={scroller}>
      <Labels lanes={lanes} shown={shown} />
      <div className="plot">
        <div className="slider">
          <input
            type="range"
            aria-label="Position in history"
            aria-valuetext={
              items[position] ? `Revision ${items[position].revision}: ${items[position].summary}` : 'Now'
            }
            max={now}
            value={position}
            onChange={({ target }) => move(target.valueAsNumber)}
            style={{ width: thumbWidth + (width > room ? room - 2 * sizes.left : now * step) }}
          />
        </div>
        <svg
          width={width}
          height={height}
          role="img"
          aria-label="The runs of the task. The history lists the same records."
          onClick={jump}
        >
          {[...lanes.keys(), lanes.length].map((row) => (
            <path key={row} className="rule" d={`M0 ${sizes.axis + row * sizes.lane + 0.5}H${width}`} />
          ))}
          <Axis items={items} step={step} height={height} />
          <path className="cursor" d={`M${x} 0V${height}`} />
          <Lanes now={now} lanes={lanes} step={step} />
          {/* What is to the right of the slider, or below its newest run, has yet to happen. */}
          {position < now && (
            <path
              className="future"
              d={`M${x + sizes.mark + 1} 0H${width}V${height}H0V${y + 19}H${x + sizes.mark + 1}z`}
            />
          )}
          <NextRun task={shown} lanes={lanes} column={position} step={step} />
        </svg>
      </div>
    </div>
  );
}

/** What a run would resume from, if one started at the slider. */
function NextRun({
  task: { resume },
  lanes,
  column,
  step,
}: {
  task: TaskView;
  lanes: Lane[];
  column: number;
  step: number;
}): ReactNode {
  const [x, y] = [xOf(column, step), yOf(lanes.length)];
  const isKnown = resume.reason !== 'source_unfinished';
  return (
    <g className="next-run">
      {isKnown && <Arrow column={column} row={lanes.length} source={resume} lanes={lanes} step={step} />}
      <rect x={x - 6} y={y - 11} width={108} height={22} rx={6} />
      <text x={x + 48} y={y + 4}>
        {isKnown ? (resume.usable ? 'same session' : 'fresh session') : 'not known yet'}
      </text>
    </g>
  );
}

function Labels({ lanes, shown }: { lanes: Lane[]; shown: TaskView }): ReactNode {
  const runs = new Map(shown.runs.map((run) => [run.id, run]));
  const describe = ({ state, attempts }: RunView): string =>
    (state === 'cancelled' ? 'stopped' : spaced(state)) + (attempts > 1 ? `, ${counted(attempts, 'attempt')}` : '');
  return (
    <ul className="lanes" aria-label="Lanes">
      {lanes.map(({ runId }, row) => {
        const run = runId === null ? undefined : runs.get(runId);
        return (
          <li key={row}>
            {run ? (
              <button
                className="link"
                title={`Show the transcript of ${run.id}`}
                onClick={() => setParams({ run: run.id })}
              >
                {run.id}
              </button>
            ) : (
              <b>{runId ?? 'Task'}</b>
            )}
            <small>{run ? describe(run) : runId === null ? spaced(shown.status) : 'not started'}</small>
          </li>
        );
      })}
      <li>
        <b>Next run</b>
        <small>if one started</small>
      </li>
    </ul>
  );
}
