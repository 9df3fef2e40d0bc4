import type { Verification } from '@runledger/protocol';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { field, lines, submitting } from '../parts/form.js';
import { counted } from '../parts/format.js';
import { Facts, Panel } from '../parts/panel.js';
import { Problem } from '../parts/states.js';
import { useSession } from '../shell/session.js';

export function Verify(): ReactNode {
  const { wholeLedger, isAdmin } = useSession();
  const { mutate, data, error, isPending } = useMutation({
    mutationFn(form: FormData) {
      const kept = field(form, 'checkpoint');
      const trust = { keys: lines(field(form, 'keys')), checkpoint: kept ? `${kept}\n` : undefined };
      return isAdmin ? wholeLedger.audit.verifyLog(trust) : wholeLedger.audit.verifyTenant(trust);
    },
  });
  const tools = (
    <button className="primary" form="verify" disabled={isPending}>
      {isPending ? 'Verifying…' : 'Verify'}
    </button>
  );
  return (
    <Panel title="Verification" tools={tools}>
      <form id="verify" className="stack body" onSubmit={submitting(mutate)}>
        <p className="muted">
          The server checks every hash, seal and decision of {isAdmin ? 'the whole log' : 'this tenant'}. To trust it
          less, verify an export.
        </p>
        <details>
          <summary>Check against a key or checkpoint that you kept</summary>
          <label className="field">
            Public keys, one a line
            <textarea name="keys" rows={2} spellCheck={false} />
          </label>
          <label className="field">
            Checkpoint
            <textarea name="checkpoint" rows={4} spellCheck={false} />
          </label>
        </details>
        <Problem error={error} />
      </form>
      {data && <Verdict verification={data} />}
    </Panel>
  );
}

const list = (sentences: string[]): ReactNode =>
  sentences.length > 0 && (
    <ul className="bullets">
      {sentences.map((sentence, index) => (
        <li key={index}>{sentence}</li>
      ))}
    </ul>
  );

function Verdict({ verification }: { verification: Verification }): ReactNode {
  const { ok, records, streams, decisions, faults, proved, notProved } = verification;
  const found = faults.map(({ stream, revision, detail, code }) =>
    [stream, revision !== null && `revision ${revision}`, `${detail} (${code})`].filter(Boolean).join(', '),
  );
  return (
    <>
      <p className={`notice ${ok ? 'good' : 'bad'}`} role="status">
        {ok ? 'Verified' : 'Verification failed'}: {counted(records, 'record')}, {counted(streams, 'stream')} and{' '}
        {counted(decisions, 'decision')}.
      </p>
      <Facts of={{ Faults: list(found), Proved: list(proved), 'Not proved': list(notProved) }} />
    </>
  );
}
