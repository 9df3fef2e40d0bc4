import type { ResponseOf, RunView } from '@runledger/client';
import { skipToken, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { duration } from '../parts/format.js';
import { Panel } from '../parts/panel.js';
import { Empty, Loaded } from '../parts/states.js';
import { useSession } from '../shell/session.js';

type Timing = ResponseOf<'getTimings'>['items'][number];

const limit = 200;
const none = <Empty title="No timings have been reported" />;
const totalMs = (timings: Timing[]): number => timings.reduce((sum, { durationMs }) => sum + durationMs, 0);

export function Waterfall({ run, until }: { run: RunView | undefined; until: string | undefined }): ReactNode {
  const { ledger } = useSession();
  const timings = useQuery({
    queryKey: ['timings', run?.id],
    queryFn: run ? ({ signal }) => ledger.getTimings(run.id, { limit }, { signal }) : skipToken,
    refetchInterval: 5000,
  });
  const note = timings.data?.nextCursor ? `The first ${limit}` : run?.id;
  return (
    <Panel title="Phase timings" tools={<span className="muted">{note}</span>}>
      {run ? (
        <Loaded query={timings}>
          {({ items }) => (
            <Bars
              timings={items.filter(
                ({ recordedAt }) => until === undefined || Date.parse(recordedAt) <= Date.parse(until),
              )}
            />
          )}
        </Loaded>
      ) : (
        none
      )}
    </Panel>
  );
}

/** A timing has no start, so each follows the one before. Start-up steps happen inside phases, and are counted apart. */
function Bars({ timings }: { timings: Timing[] }): ReactNode {
  if (timings.length === 0) return none;
  const groups = [
    ...Map.groupBy(timings, ({ attempt, kind }) => `Attempt ${attempt} · ${kind === 'phase' ? 'phases' : 'start-up'}`),
  ];
  const longestMs = Math.max(1, ...groups.map(([, group]) => totalMs(group)));
  const share = (ms: number): string => `${(100 * ms) / longestMs}%`;
  return groups.map(([title, group]) => (
    <div key={title} className="waterfall">
      <h3 className="label">{title}</h3>
      {group.map(({ name, durationMs, outcome }, index) => (
        <div key={index} className={outcome === 'failed' ? 'bad' : 'live'}>
          <code title={name}>{name}</code>
          <span className="track">
            <i style={{ marginLeft: share(totalMs(group.slice(0, index))), width: share(durationMs) }} />
          </span>
          <span className="figure">
            {outcome !== 'ok' && `${outcome}, `}
            {duration(durationMs)}
          </span>
        </div>
      ))}
    </div>
  ));
}
