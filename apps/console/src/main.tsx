import { RunledgerError } from '@runledger/client';
import { MutationCache, QueryCache, QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { App } from './shell/app.js';
import { sessionKey } from './shell/session.js';

function recheckSession(error: Error): void {
  const wasSignedIn = queries.getQueryState(sessionKey)?.status === 'success';
  if (wasSignedIn && error instanceof RunledgerError && error.status === 401)
    void queries.invalidateQueries({ queryKey: sessionKey }, { cancelRefetch: false });
}

// The SDK does the retrying, and a ledger on this machine is there even when the browser is offline.
const plain = { retry: false, networkMode: 'always' } as const;

const queries = new QueryClient({
  defaultOptions: { queries: plain, mutations: plain },
  queryCache: new QueryCache({ onError: recheckSession }),
  mutationCache: new MutationCache({ onError: recheckSession }),
});

// A link that is pasted into an open console changes only the fragment.
addEventListener('hashchange', () => location.reload());

const root = document.getElementById('root') ?? document.body;

function onUncaughtError(error: unknown): void {
  reportError(error);
  root.textContent = `The console failed: ${String(error)}. Reload the page.`;
}

createRoot(root, { onUncaughtError }).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
