import type { Resume, RunView, TimelineItem } from '@runledger/client';
import { spaced } from '../parts/format.js';
import type { Glyph } from '../parts/icon.js';
import { toneOf, type Tone } from '../parts/standing.js';

/** Each record has a column, so that seconds of trouble are not lost beside hours of waiting. The last column is now. */
type Column = number;

export interface Bar {
  from: Column;
  to: Column;
  tone: Tone;
  label: string;
  /** Drawn as a line: nothing ran. */
  thin?: true;
}

export interface Mark {
  column: Column;
  glyph: Glyph;
  tone: Tone;
  title: string;
}

export type Source = Pick<Resume, 'runId' | 'usable' | 'skipped'>;

export interface Lane {
  runId: string | null;
  bars: Bar[];
  marks: Mark[];
  /** Where each attempt began, and what it resumed from. */
  starts: { column: Column; source: Source }[];
}

type Placed = TimelineItem & { column: Column };

const looks = new Map<string, [Glyph, Tone]>([
  ['task.created', ['plus', 'plain']],
  ['task.edited', ['edit', 'plain']],
  ['task.message_sent', ['message', 'live']],
  ['task.request_answered', ['message', 'live']],
  ['task.retry_requested', ['retry', 'live']],
  ['retry.refused', ['cross', 'bad']],
  ['task.stop_requested', ['stop', 'plain']],
  ['task.paused', ['pause', 'plain']],
  ['task.resumed', ['play', 'plain']],
  ['task.held', ['pause', 'warn']],
  ['task.released', ['play', 'plain']],
  ['task.stuck', ['alert', 'warn']],
  ['native.checkpoint_saved', ['flag', 'plain']],
  ['native.restart_observed', ['restart', 'warn']],
  ['native.local_process_stopped', ['stop', 'plain']],
  ['native.remote_environment_released', ['stop', 'plain']],
  ['run.stop_acknowledged', ['stop', 'plain']],
  ['run.stop_attested', ['shield', 'live']],
  ['run.failed', ['cross', 'bad']],
  ['run.dispatch_refused', ['pause', 'plain']],
  ['request_opened', ['question', 'warn']],
  ['result', ['file', 'good']],
  ['finalization.attempted ok', ['check', 'good']],
  ['finalization.attempted failed', ['cross', 'bad']],
  ['mirror.created', ['plus', 'plain']],
  ['mirror.commented', ['message', 'live']],
  ['mirror.result_saved', ['file', 'good']],
]);

const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
const fieldOf = (value: unknown, key: string): unknown =>
  value instanceof Object ? Reflect.get(value, key) : undefined;

function marksOf(items: Placed[]): Mark[] {
  return items.flatMap(({ column, type, data, summary }) => {
    const outcome = textOf(data.outcome);
    const look = looks.get(textOf(data.signal) ?? '') ?? looks.get(outcome ? `${type} ${outcome}` : type);
    return look ? [{ column, glyph: look[0], tone: look[1], title: summary }] : [];
  });
}

function statusOf({ type, data }: Placed): string | undefined {
  if (type === 'task.created') return 'todo';
  if (type === 'task.status_changed') return textOf(data.to);
  return type.startsWith('mirror.task_') ? textOf(data.status) : undefined;
}

function taskLane(items: Placed[], now: Column): Lane {
  const bars: Bar[] = [];
  for (const item of items) {
    const [status, last] = [statusOf(item), bars.at(-1)];
    if (status === undefined || spaced(status) === last?.label) continue;
    if (last) last.to = item.column;
    bars.push({ from: item.column, to: now, tone: toneOf(status), label: spaced(status), thin: true });
  }
  return { runId: null, bars, marks: marksOf(items), starts: [] };
}

function sourceOf({ resume }: TimelineItem['data']): Source {
  const skipped = fieldOf(resume, 'skipped');
  return {
    runId: textOf(fieldOf(resume, 'runId')) ?? null,
    usable: fieldOf(resume, 'usable') === true,
    skipped: Array.isArray(skipped) ? skipped.map(String) : [],
  };
}

const isStart = ({ type }: Placed): boolean => type === 'run.started' || type === 'run.attempt_started';
const isEnd = ({ type }: Placed): boolean => type === 'run.ended' || type === 'run.attempt_scheduled';

/** A mirror records no start or end, so its run is one bar over all that was seen of it. */
function attemptsOf(run: RunView, items: Placed[], now: Column): Bar[] {
  const starts = items.filter((item, index) => index === 0 || isStart(item));
  return starts.map((start, index) => {
    const next = starts[index + 1]?.column ?? Infinity;
    const own = items.filter(({ column }) => column >= start.column && column < next);
    const end = own.find(isEnd);
    const isRetried = next < Infinity || end?.type === 'run.attempt_scheduled';
    const state = isRetried ? 'failed' : run.state;
    const outcome = isRetried
      ? textOf(end?.data.code)
      : (run.failure?.code ?? (state === 'cancelled' ? 'stopped' : state));
    const attempt = run.attempts > 1 && typeof start.data.attempt === 'number' && `attempt ${start.data.attempt}`;
    const to = end?.column ?? (state === 'running' ? now : (own.at(-1) ?? start).column);
    return { from: start.column, to, tone: toneOf(state), label: [attempt, outcome].filter(Boolean).join(' · ') };
  });
}

/** Only a finalization that a controller makes takes time, or can fail. */
function finalizationOf({ finalization: { phase } }: RunView, items: Placed[], now: Column): Bar[] {
  const ended = items.find(({ type }) => type === 'run.ended');
  const tries = items.filter(({ type }) => type === 'finalization.attempted');
  const isOpen = phase === 'pending' || phase === 'retryable_failure';
  if (!ended || (tries.length === 0 && !isOpen)) return [];
  const tone = isOpen ? 'live' : phase === 'committed' ? 'good' : 'bad';
  const label = tries.length > 1 ? `finalization · ${tries.length} tries` : 'finalization';
  return [{ from: ended.column, to: isOpen ? now : (tries.at(-1) ?? ended).column, tone, label, thin: true }];
}

/** The task's own lane, and then one for each run that has a record among these. */
export function lanesOf(timeline: TimelineItem[], runs: RunView[]): Lane[] {
  const now = timeline.length;
  const byRun = Map.groupBy(
    timeline.map((item, column) => ({ ...item, column })),
    ({ runId }) => runId,
  );
  const runLanes = runs.flatMap((run): Lane[] => {
    const items = byRun.get(run.id);
    if (!items) return [];
    const bars = [...attemptsOf(run, items, now), ...finalizationOf(run, items, now)];
    const starts = items.filter(isStart).map(({ column, data }) => ({ column, source: sourceOf(data) }));
    return [{ runId: run.id, bars, marks: marksOf(items), starts }];
  });
  return [taskLane(byRun.get(null) ?? [], now), ...runLanes];
}
