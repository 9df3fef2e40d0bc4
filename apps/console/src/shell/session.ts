import { Runledger, type ResponseOf } from '@runledger/client';
import { createContext, use } from 'react';
import { base, chosenTenant } from './address.js';

export interface Session extends ResponseOf<'getSession'> {
  ledger: Runledger;
  /** For what concerns the whole log, which an admin's chosen tenant must not narrow. */
  wholeLedger: Runledger;
  isAdmin: boolean;
  maySteer: boolean;
}

export const sessionKey = ['session'];
export const SessionContext = createContext<Session | null>(null);

/** A cookie would go to every port of the host, and with requests that other sites make. This goes nowhere by itself. */
const storageKey = 'runledger.session';

const connect = (token: string, tenant?: string): Runledger =>
  new Runledger({ url: location.origin, token, tenant, retryMs: 3000 });

export const hasStoredSession = (): boolean => localStorage.getItem(storageKey) !== null;

/** Takes a token or the code of a link, and keeps only the session that it is exchanged for. */
export async function signIn(secret: string): Promise<void> {
  localStorage.setItem(storageKey, (await connect(secret).sessions.createSession()).token);
}

export async function openSession(): Promise<Session | null> {
  const code = /^#(rll_.*)/.exec(location.hash)?.[1];
  if (code !== undefined) {
    history.replaceState(null, '', location.pathname + location.search);
    await signIn(code);
  }
  const token = localStorage.getItem(storageKey);
  if (token === null) return null;
  const wholeLedger = connect(token);
  const holder = await wholeLedger.sessions.getSession();
  const tenant = chosenTenant ?? holder.tenant;
  const isAdmin = holder.role === 'admin';
  return {
    ...holder,
    tenant,
    ledger: connect(token, tenant),
    wholeLedger,
    isAdmin,
    maySteer: isAdmin || holder.role === 'operator',
  };
}

export async function signOut({ wholeLedger }: Session): Promise<void> {
  // If the ledger cannot be told, the secret is still forgotten, and nothing else holds it.
  await wholeLedger.sessions.endSession().catch(() => undefined);
  localStorage.clear();
  sessionStorage.clear();
  location.assign(`${base}/`);
}

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error('Nobody is signed in.');
  return session;
}
