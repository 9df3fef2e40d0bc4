import type { Comparison as Compared, TaskView } from '@runledger/client';
import { reasonText } from '@runledger/protocol/reasons.js';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { dateTime, dollars, number, shortId } from '../parts/format.js';
import { LongText } from '../parts/long-text.js';
import { Facts, Panel, Table } from '../parts/panel.js';
import { Badge } from '../parts/standing.js';
import { href, taskHref } from '../shell/address.js';

const taskLink = (id: string): ReactNode => (
  <Link key={id} href={taskHref(id)}>
    {id}
  </Link>
);

export function Details({ task }: { task: TaskView }): ReactNode {
  const { id, description, assignee, workspace, parent, blockedBy, mirror } = task;
  return (
    <Panel title="Details" tools={<Link href={href('/', { parent: id })}>Subtasks</Link>}>
      <Facts
        of={{
          Description: description && <LongText text={description} />,
          Agent: assignee === null ? 'Nobody' : <Link href={href('/', { assignee })}>{assignee}</Link>,
          Workspace: workspace !== null && <Link href={href('/', { workspace })}>{workspace}</Link>,
          Parent: parent !== null && taskLink(parent),
          'Depends on': blockedBy.length > 0 && <span className="buttons">{blockedBy.map(taskLink)}</span>,
          Created: dateTime(task.createdAt),
          Imported: mirror && `${dateTime(mirror.asOf)}, as ${mirror.status}`,
          Policy: <code>{shortId(task.rules)}</code>,
        }}
      />
    </Panel>
  );
}

export function Usage({ usage }: Pick<TaskView, 'usage'>): ReactNode {
  return (
    <Panel title="Usage" className="figures" tools={<span className="muted">Tokens, over all runs</span>}>
      <Facts
        of={{
          Input: number(usage.inputTokens),
          Output: number(usage.outputTokens),
          'Cache read': number(usage.cacheReadTokens),
          'Cache write': number(usage.cacheWriteTokens),
          Cost: usage.costUsd === null ? '–' : dollars(usage.costUsd),
        }}
      />
    </Panel>
  );
}

export function Comparison({ runs }: { runs: Compared[] }): ReactNode {
  if (runs.length === 0) return null;
  return (
    <Panel title="A second opinion">
      <Table label="Runs" columns={['Run', 'There', 'It decided', 'These rules would decide']}>
        {runs.map(({ runId, mirrored: { state, failure, decision }, opinion }) => (
          <tr key={runId}>
            <td>{runId}</td>
            <td>
              {state} {failure !== null && <code>{failure}</code>}
            </td>
            <td>{decision ? `${decision.status} (${decision.reason})` : 'Nothing'}</td>
            <td>
              {opinion ? (
                <>
                  <Badge tone={opinion.differs ? 'warn' : 'plain'}>{opinion.status}</Badge> {reasonText(opinion.reason)}
                </>
              ) : (
                'Too little is known.'
              )}
            </td>
          </tr>
        ))}
      </Table>
    </Panel>
  );
}
