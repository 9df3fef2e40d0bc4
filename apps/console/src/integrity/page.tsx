import type { SealStatus } from '@runledger/protocol';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Ago, counted, number } from '../parts/format.js';
import { Facts, Panel } from '../parts/panel.js';
import { Badge } from '../parts/standing.js';
import { Empty, Loaded } from '../parts/states.js';
import { useSession } from '../shell/session.js';
import { Export, save } from './export.js';
import { ReadModels } from './read-models.js';
import { Verify } from './verify.js';

export function IntegrityPage(): ReactNode {
  const { wholeLedger, role, isAdmin } = useSession();
  const seal = useQuery({
    queryKey: ['seal'],
    queryFn: ({ signal }) => wholeLedger.audit.getSeal({}, { signal }),
    refetchInterval: 2000,
  });
  return (
    <div className="stack">
      <title>Integrity · Runledger</title>
      <div className="page-head">
        <h1>Integrity</h1>
        <p className="muted">Records are chained by hashes, and sealed by a signed checkpoint every few seconds.</p>
      </div>
      <div className="columns">
        <div className="stack">
          <Panel title="Latest seal" tools={seal.data && <SealState status={seal.data} />}>
            <Loaded query={seal}>{(status) => <Seal status={status} />}</Loaded>
          </Panel>
          {isAdmin && <ReadModels />}
        </div>
        <div className="stack">
          {isAdmin || role === 'auditor' ? (
            <>
              <Verify />
              <Export />
            </>
          ) : (
            <Panel title="Verification and export">
              <Empty title="These take an auditor or an admin" />
            </Panel>
          )}
        </div>
      </div>
    </div>
  );
}

function SealState({ status: { halted, refused, unsealedSince } }: { status: SealStatus }): ReactNode {
  if (halted !== null) return <Badge tone="bad">Halted</Badge>;
  if (refused > 0) return <Badge tone="bad">{counted(refused, 'stream')} refused</Badge>;
  return unsealedSince === null ? <Badge tone="good">All sealed</Badge> : <Badge tone="live">Sealing</Badge>;
}

function Seal({ status: { latest, halted, refused, unsealedSince } }: { status: SealStatus }): ReactNode {
  const trouble =
    halted ?? (refused > 0 && 'Some streams no longer extend what was sealed. Verify the log to find them.');
  return (
    <>
      {trouble && <p className="notice bad">{trouble}</p>}
      {latest ? (
        <>
          <Facts
            of={{
              Sealed: <Ago time={latest.sealedAt} />,
              Leaves: number(latest.size),
              'Oldest unsealed': unsealedSince && <Ago time={unsealedSince} />,
              Key: <code>{latest.key}</code>,
              Checkpoint: <pre>{latest.checkpoint}</pre>,
            }}
          />
          <footer>
            <p className="muted">Only a checkpoint that is kept elsewhere can expose a rewritten log.</p>
            <button onClick={() => save(new Blob([latest.checkpoint]), `checkpoint-${latest.size}.txt`)}>
              Save checkpoint
            </button>
          </footer>
        </>
      ) : (
        <Empty title="Nothing is sealed yet">The first seal follows within seconds.</Empty>
      )}
    </>
  );
}
