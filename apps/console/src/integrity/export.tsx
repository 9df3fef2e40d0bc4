import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { field, submitting } from '../parts/form.js';
import { Panel } from '../parts/panel.js';
import { Problem } from '../parts/states.js';
import { useSession } from '../shell/session.js';

export function save(blob: Blob, name: string): void {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function Export(): ReactNode {
  const { ledger, wholeLedger, isAdmin } = useSession();
  const [bytes, setBytes] = useState(0);
  const { mutate, error, isPending } = useMutation({
    async mutationFn(form: FormData) {
      const [task, content] = [field(form, 'task') || undefined, form.has('content')];
      const chunks =
        isAdmin && !task ? wholeLedger.audit.exportLog({ content }) : ledger.audit.exportTenant({ task, content });
      // The browser can move blobs to the disk, which it cannot do with arrays.
      const parts: Blob[] = [];
      setBytes(0);
      for await (const chunk of chunks) {
        parts.push(new Blob([chunk.slice()]));
        setBytes((sum) => sum + chunk.length);
      }
      save(new Blob(parts), 'runledger-bundle.ndjson');
    },
  });
  return (
    <Panel title="Export">
      <form className="stack body" onSubmit={submitting(mutate)}>
        <p className="muted">
          A bundle holds records with their proofs. <code>runledger verify FILE</code> checks it with no server.
        </p>
        <label className="field">
          Task
          <input name="task" placeholder={isAdmin ? 'Leave empty for the whole log' : 'Leave empty for every task'} />
        </label>
        <div className="buttons">
          <label>
            <input type="checkbox" name="content" defaultChecked /> With titles, messages and output
          </label>
          <button disabled={isPending}>{isPending ? `Exporting, ${(bytes / 1e6).toFixed(1)} MB` : 'Export'}</button>
        </div>
        <Problem error={error} />
      </form>
    </Panel>
  );
}
