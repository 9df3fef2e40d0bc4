import type { DecisionSummary, Divergence } from '@runledger/client';
import { reasonText } from '@runledger/protocol/reasons.js';
import type { ReactNode } from 'react';

interface Pair {
  name: string;
  before: ReactNode;
  after: ReactNode;
}

export function SideBySide({
  sides,
  pairs,
  children,
}: {
  sides: [string, string];
  pairs: Pair[];
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="change">
      {children && <p>{children}</p>}
      <table>
        <thead>
          <tr>
            <td />
            <th>{sides[0]}</th>
            <th>{sides[1]}</th>
          </tr>
        </thead>
        <tbody>
          {pairs.map(({ name, before, after }) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              <td className="before">{before}</td>
              <td className="after">{after}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** What both sides decide alike is dimmed. */
const listed = (decisions: DecisionSummary[], others: DecisionSummary[]): ReactNode =>
  decisions.length === 0
    ? 'Nothing.'
    : decisions.map(({ summary, reason }, index) => (
        <p
          key={index}
          className={others.some((other) => other.summary === summary && other.reason === reason) ? 'muted' : undefined}
        >
          {summary} <code title={reasonText(reason)}>{reason}</code>
        </p>
      ));

export function Redecision({ divergence, children }: { divergence: Divergence; children: ReactNode }): ReactNode {
  const { recorded, replayed, refusal } = divergence;
  const after =
    refusal !== null && replayed.length === 0 ? `Refused. ${reasonText(refusal)}` : listed(replayed, recorded);
  return (
    <SideBySide
      sides={['Recorded', 'Would have been']}
      pairs={[{ name: 'Decision', before: listed(recorded, replayed), after }]}
    >
      {children}
    </SideBySide>
  );
}
