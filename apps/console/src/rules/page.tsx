import type { RulesDiff } from '@runledger/client';
import { useQuery, useQueryClient } from '@tanstack/react-query';
import { useRef, useState, type ReactNode } from 'react';
import { ReadModels } from '../integrity/read-models.js';
import { Dialog } from '../parts/dialog.js';
import { submitting } from '../parts/form.js';
import { Ago, counted, shortId } from '../parts/format.js';
import { Panel, Table } from '../parts/panel.js';
import { Badge } from '../parts/standing.js';
import { Empty, Loaded, Loading, Problem } from '../parts/states.js';
import { useStored } from '../parts/stored.js';
import { useSession } from '../shell/session.js';
import { authorName } from '../task/use-task.js';
import { answersSummary, Diff } from './diff.js';
import { draftOf, policyOf, type Draft } from './draft.js';
import { Editor } from './editor.js';
import { policiesQuery, type Activation } from './policies.js';

export function RulesPage(): ReactNode {
  const policies = useQuery({ ...policiesQuery(useSession().ledger), refetchInterval: 5000 });
  return (
    <div className="stack">
      <title>Rules · Runledger</title>
      <div className="page-head">
        <h1>Rules</h1>
        <p className="muted">Try a policy on all of history before it is put in force. Comparing writes nothing.</p>
      </div>
      <Loaded query={policies}>
        {(all) => all[0] && <Workbench key={all[0].id} current={all[0]} policies={all} />}
      </Loaded>
    </div>
  );
}

function Workbench({ current, policies }: { current: Activation; policies: Activation[] }): ReactNode {
  const { isAdmin } = useSession();
  const inForce = draftOf(current.policy);
  // The draft is kept while a task of the diff is looked at.
  const [stored, setStored] = useStored(sessionStorage, `runledger.policy ${current.id}`);
  const draft = stored ? (JSON.parse(stored) as Draft) : inForce;
  const edit = (next: Draft): void =>
    setStored(JSON.stringify(next) === JSON.stringify(inForce) ? '' : JSON.stringify(next));
  const { diff, examined } = useDiff(current, draft);

  const results = useRef<HTMLDivElement>(null);
  function compare(): void {
    void diff.refetch();
    // In a narrow window they are below the form.
    results.current?.firstElementChild?.scrollIntoView({ block: 'nearest' });
  }

  const tools = (
    <div className="buttons">
      <button disabled={!stored} onClick={() => edit(inForce)}>
        Reset
      </button>
      <button form="policy" className="primary" disabled={!stored || diff.isFetching}>
        Compare
      </button>
    </div>
  );
  return (
    <div className="columns rules">
      <Panel title="Policy" tools={tools}>
        <form id="policy" onSubmit={(event) => submitting(compare)(event)}>
          <Editor draft={draft} inForce={inForce} onChange={edit} />
        </form>
      </Panel>
      <div className="stack" ref={results}>
        <Panel
          title="What would change"
          tools={
            isAdmin &&
            !diff.isFetching &&
            diff.data && <Activate diff={diff.data} draft={draft} onDone={() => setStored('')} />
          }
        >
          <Problem error={diff.error} />
          {diff.isFetching ? (
            <>
              <p className="change muted">Deciding history again: {counted(examined, 'task')} so far.</p>
              <Loading />
            </>
          ) : diff.data ? (
            <Diff diff={diff.data} />
          ) : (
            <Empty title={stored ? 'Not compared yet' : 'This is the policy in force'}>
              {stored ? 'Press Compare' : 'Change a key, and compare'} to see which answers and decisions would differ.
            </Empty>
          )}
        </Panel>
        <Policies policies={policies} onLoad={({ policy }) => edit(draftOf(policy))} />
        {isAdmin && <ReadModels />}
      </div>
    </div>
  );
}

/** It is read only when asked for, and belongs to one draft: an edit takes it off the page. */
function useDiff(current: Activation, draft: Draft) {
  const { wholeLedger } = useSession();
  const [examined, setExamined] = useState(0);
  const diff = useQuery({
    queryKey: ['diff', current.id, draft],
    queryFn({ signal }) {
      setExamined(0);
      return wholeLedger.history.diffRules(
        { policy: policyOf(draft) },
        { signal, onProgress: (sum) => setExamined(sum.examined) },
      );
    },
    enabled: false,
  });
  return { diff, examined };
}

function Activate({ diff, draft, onDone }: { diff: RulesDiff; draft: Draft; onDone: () => void }): ReactNode {
  const { wholeLedger } = useSession();
  const queries = useQueryClient();
  const [isAsking, setAsking] = useState(false);
  async function activate(): Promise<void> {
    await wholeLedger.history.activateRules({ policy: policyOf(draft), replaces: diff.rules.before });
    await queries.invalidateQueries();
    onDone();
  }
  if (diff.changes.length === 0) return null;
  return (
    <>
      <button className="primary" onClick={() => setAsking(true)}>
        Activate…
      </button>
      {isAsking && (
        <Dialog
          title={`Put policy ${shortId(diff.rules.after)} in force`}
          confirm="Activate"
          action={activate}
          onClose={() => setAsking(false)}
        >
          <p>
            {answersSummary(diff)}. It applies to every tenant. No record changes and no work starts, and you can go
            back to an earlier policy.
          </p>
        </Dialog>
      )}
    </>
  );
}

function Policies({ policies, onLoad }: { policies: Activation[]; onLoad: (policy: Activation) => void }): ReactNode {
  return (
    <Panel title="Policies that have been in force">
      <Table label="Policies" columns={['Policy', 'Activated', 'By', 'State']}>
        {policies.map((activation, index) => (
          <tr key={index}>
            <td>
              <code>{shortId(activation.id)}</code>
            </td>
            <td>
              <Ago time={activation.activatedAt} />
            </td>
            <td>{authorName(activation)}</td>
            <td>
              {index === 0 ? (
                <Badge tone="good">In force</Badge>
              ) : (
                <button className="link" onClick={() => onLoad(activation)}>
                  Load into the editor
                </button>
              )}
            </td>
          </tr>
        ))}
      </Table>
    </Panel>
  );
}
