import type { ReadModelStatus } from '@runledger/protocol';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { counted, duration, number, shortId } from '../parts/format.js';
import { Panel, Table } from '../parts/panel.js';
import { Badge } from '../parts/standing.js';
import { Loaded, Problem } from '../parts/states.js';
import { taskHref } from '../shell/address.js';
import { useSession } from '../shell/session.js';

type Model = ReadModelStatus['items'][number];

const isRebuilding = (status: ReadModelStatus | undefined): boolean =>
  status?.items.some(({ rebuild }) => rebuild) === true;

export function ReadModels(): ReactNode {
  const { readModels } = useSession().wholeLedger;
  const status = useQuery({
    queryKey: ['read-models'],
    queryFn: ({ signal }) => readModels.listReadModels({ signal }),
    refetchInterval: ({ state }) => (isRebuilding(state.data) ? 300 : 2000),
  });
  const rebuild = useMutation({ mutationFn: () => readModels.rebuild(), onSuccess: () => status.refetch() });
  const tools = (
    <button disabled={rebuild.isPending || isRebuilding(status.data)} onClick={() => rebuild.mutate()}>
      Rebuild
    </button>
  );
  return (
    <Panel title="Read models" tools={tools}>
      <Problem error={rebuild.error} />
      <Loaded query={status}>
        {({ items }) => (
          <Table label="Lag and rebuilds" columns={['Name', 'Policy', 'Lag', 'State']}>
            {items.map((model) => (
              <tr key={model.name}>
                <td>{model.name}</td>
                <td>{model.rules === null ? '–' : <code>{shortId(model.rules)}</code>}</td>
                <td>{duration(model.lagMs)}</td>
                <td>
                  <State model={model} />
                </td>
              </tr>
            ))}
          </Table>
        )}
      </Loaded>
    </Panel>
  );
}

function State({ model: { name, rebuild, lagMs, parked, parkedCount } }: { model: Model }): ReactNode {
  if (rebuild) {
    const { tasksDone, tasks } = rebuild;
    return (
      <>
        <progress aria-label={`Rebuilding ${name}`} {...(tasks ? { value: tasksDone, max: tasks } : {})} />{' '}
        {number(tasksDone)}
        {tasks !== null && ` of ${number(tasks)}`}
      </>
    );
  }
  if (parkedCount === 0) return lagMs > 5000 ? <Badge tone="warn">Behind</Badge> : <Badge tone="good">Current</Badge>;
  return (
    <>
      <Badge tone="bad">{counted(parkedCount, 'task')} parked</Badge>
      {parked.map(({ tenant, taskId, revision, error }, index) => (
        <p key={index}>
          <a href={taskHref(taskId, { tenant })}>{taskId}</a>, at revision {revision}: {error}
        </p>
      ))}
    </>
  );
}
