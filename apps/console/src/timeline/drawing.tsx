import type { TimelineItem } from '@runledger/client';
import { memo, type ReactNode } from 'react';
import { clock, duration } from '../parts/format.js';
import { glyphs } from '../parts/icon.js';
import type { Bar, Lane, Source } from './lanes.js';

export const sizes = { left: 24, right: 116, axis: 22, lane: 48, mark: 9 };
const characterWidth = 6.2;

export const xOf = (column: number, step: number): number => sizes.left + column * step;
export const yOf = (row: number): number => sizes.axis + row * sizes.lane + 30;

/** It does not depend on the slider, so that dragging draws none of it again. */
export const Lanes = memo(function Lanes({ lanes, now, step }: { lanes: Lane[]; now: number; step: number }) {
  return (
    <>
      {lanes.map(({ starts }, row) =>
        starts.map((start) => <Arrow key={start.column} {...start} row={row} lanes={lanes} step={step} />),
      )}
      {lanes.map(({ runId, bars, marks }, row) => (
        <g key={row} transform={`translate(0 ${yOf(row)})`} data-lane={runId ?? ''}>
          {bars.map((bar, index) => (
            <Span
              key={index}
              bar={bar}
              roomUntil={bars[index + 1]?.from ?? (runId === null ? Infinity : now)}
              isFirst={runId !== null && index === 0}
              step={step}
            />
          ))}
          {marks.map(({ column, glyph, tone, title }) => (
            <g key={column} className={`mark ${tone}`} transform={`translate(${xOf(column, step)})`}>
              <title>{title}</title>
              <circle r={sizes.mark} />
              <path d={glyphs[glyph]} transform="scale(.72) translate(-8 -8)" />
            </g>
          ))}
        </g>
      ))}
    </>
  );
});

interface SpanProps {
  bar: Bar;
  roomUntil: number;
  isFirst: boolean;
  step: number;
}

/** A label goes above its bar. One that is too long goes before a lane's first bar, or else is cut. */
function Span({ bar, roomUntil, isFirst, step }: SpanProps): ReactNode {
  const { from, to, tone, label, thin } = bar;
  const height = thin ? 3 : 12;
  const room = Math.floor(((roomUntil - from) * step - 6) / characterWidth);
  const fitsBefore = isFirst && label.length * characterWidth < from * step;
  return (
    <g className={`span ${tone}`}>
      <title>{label}</title>
      <rect
        x={xOf(from, step)}
        y={-height / 2}
        width={Math.max(6, (to - from) * step - 1)}
        height={height}
        rx={thin ? 1.5 : 4}
      />
      {label.length > room && fitsBefore ? (
        <text x={xOf(from, step) - 8} y={4} textAnchor="end">
          {label}
        </text>
      ) : (
        <text x={xOf(from, step) + 5} y={-14}>
          {label.length <= room ? label : room > 3 && `${label.slice(0, room - 1)}…`}
        </text>
      )}
    </g>
  );
}

interface ArrowProps {
  column: number;
  row: number;
  source: Source;
  lanes: Lane[];
  step: number;
}

/** From the start of a run up to its resume source, past any run that was skipped. */
export function Arrow({ column, row, source, lanes, step }: ArrowProps): ReactNode {
  const rowOf = (runId: string | null): number => lanes.findIndex((lane) => lane.runId === runId);
  const endOf = (lane: number): number => {
    const { bars = [], marks = [] } = lanes[lane] ?? {};
    const ends = [...bars.map(({ to }) => xOf(to, step)), ...marks.map((mark) => xOf(mark.column, step) + sizes.mark)];
    return Math.max(0, ...ends.filter((end) => end <= xOf(column, step) + sizes.mark));
  };
  const sourceRow = rowOf(source.runId);
  if (sourceRow < 1) return null;
  const [x, y] = [xOf(column, step), yOf(sourceRow)];
  const tip = Math.min(x - 10, endOf(sourceRow) + 4);
  const isOwn = sourceRow === row;
  return (
    <g className={`arrow ${source.usable ? 'live' : 'warn broken'}`} data-source={source.runId}>
      <path className="line" d={isOwn ? `M${x} ${y}H${tip}` : `M${x} ${yOf(row) - 6}V${y + 8}q0-8-8-8H${tip}`} />
      <path d={`M${tip + 5} ${y - 4}l-5 4 5 4`} />
      {!isOwn && (
        <text x={x + 7} y={y + 14}>
          {source.usable ? 'resumes' : 'cannot resume'}
        </text>
      )}
      {source.skipped.map(rowOf).map(
        (skipped) =>
          skipped > 0 && (
            <g key={skipped} className="skip" data-skipped={lanes[skipped]?.runId}>
              <circle cx={x} cy={yOf(skipped)} r={3.5} />
              <text x={x + 9} y={yOf(skipped) + 4}>
                skipped
              </text>
            </g>
          ),
      )}
    </g>
  );
}

/** Columns are not to scale, so the axis says where a minute or more went by. */
export const Axis = memo(function Axis({
  items,
  step,
  height,
}: {
  items: TimelineItem[];
  step: number;
  height: number;
}) {
  const ticks: { x: number; label: string }[] = [];
  for (const [column, { at }] of items.entries()) {
    const gapMs = Date.parse(at) - Date.parse(items[column - 1]?.at ?? at);
    const x = xOf(column - 0.5, step);
    if (column === 0) ticks.push({ x: xOf(0, step), label: clock(at) });
    else if (gapMs >= 60_000 && x - (ticks.at(-1)?.x ?? 0) > 80) ticks.push({ x, label: `${duration(gapMs)} later` });
  }
  return ticks.map(({ x, label }, index) => (
    <g key={x} className="tick">
      {index > 0 && <path d={`M${x} 4V${height}`} />}
      <text x={index > 0 ? x + 5 : x - 8} y={14}>
        {label}
      </text>
    </g>
  ));
});
