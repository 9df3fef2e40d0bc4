import type { RunView } from '@runledger/client';
import type { ReactNode } from 'react';
import { Icon } from '../parts/icon.js';
import { LongText } from '../parts/long-text.js';
import { Facts, Panel } from '../parts/panel.js';
import { Empty } from '../parts/states.js';
import type { Page } from './use-transcript.js';

/** An agent wrote the references, so they are text and never links. */
export function Artifacts({ run, page }: { run: RunView | undefined; page: Page | undefined }): ReactNode {
  const { summary = null, artifacts = [], diagnostics = [] } = page ?? {};
  const codes = [...new Set(diagnostics.map(({ code }) => code))];
  return (
    <Panel title="Result and artifacts" tools={<span className="muted">{run?.id}</span>}>
      {summary === null && artifacts.length + codes.length === 0 ? (
        <Empty title="Nothing has been delivered" />
      ) : (
        <Facts
          of={{
            Summary: summary && <LongText text={summary} />,
            Artifacts: artifacts.length > 0 && (
              <ul>
                {artifacts.map(({ kind, ref, title }, index) => (
                  <li key={index}>
                    <Icon name="file" /> {title} <code>{ref}</code> <span className="badge">{kind}</span>
                  </li>
                ))}
              </ul>
            ),
            Diagnostics: codes.length > 0 && <code>{codes.join(', ')}</code>,
          }}
        />
      )}
    </Panel>
  );
}
