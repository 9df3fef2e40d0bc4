import { reasonText } from '@runledger/protocol/reasons.js';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { counted } from '../parts/format.js';
import { hrefWith } from '../shell/address.js';

export function Revision({ revision }: { revision: number }): ReactNode {
  return (
    <Link className="revision" href={hrefWith({ at: revision })} aria-label={`Go to revision ${revision}`}>
      {revision}
    </Link>
  );
}

export function RuledOut({ reasons }: { reasons: string[] }): ReactNode {
  if (reasons.length === 0) return null;
  return (
    <details className="ruled-out">
      <summary>{counted(reasons.length, 'other reason')} ruled out first</summary>
      <ol>
        {reasons.map((reason) => (
          <li key={reason} title={reasonText(reason)}>
            <code>{reason}</code>
          </li>
        ))}
      </ol>
    </details>
  );
}
