import { RunledgerError } from '@runledger/client';
import type { ReactNode } from 'react';

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Problem({ error, onRetry }: { error: Error | null; onRetry?: () => void }): ReactNode {
  if (!error) return null;
  const isUnreachable = error instanceof RunledgerError && error.code === 'server_unreachable';
  return (
    <div className="notice bad" role="alert">
      <span>
        {isUnreachable ? 'The ledger does not answer. What is shown may be out of date.' : error.message}{' '}
        {error instanceof RunledgerError && <code>{error.code}</code>}
      </span>
      {onRetry && (
        <button type="button" onClick={onRetry}>
          Try again
        </button>
      )}
    </div>
  );
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null; refetch: () => Promise<unknown> };
  children: (data: Data) => ReactNode;
}

/** What was last read stays on the page, under any error. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): ReactNode {
  return (
    <>
      <Problem error={error} onRetry={() => void refetch()} />
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}
