import { newId } from '@runledger/client/new-id.js';
import { useMemo } from 'react';
import { store, useStored } from '../parts/stored.js';

export interface Pending {
  clientRequestId: string;
  body: string;
  writtenAt: number;
}

interface Outbox {
  messages: Pending[];
  add: (body: string) => void;
  remove: (clientRequestId: string) => void;
}

const parse = (text: string | null): Pending[] => (text ? (JSON.parse(text) as Pending[]) : []);

/** Messages that the ledger is not yet known to have. They outlast the page, and every tab sees them. */
export function useOutbox(key: string): Outbox {
  const [text] = useStored(localStorage, key);
  return useMemo(() => {
    const change = (edit: (messages: Pending[]) => Pending[]): void => {
      const messages = edit(parse(localStorage.getItem(key)));
      store(localStorage, key, messages.length > 0 ? JSON.stringify(messages) : '');
    };
    return {
      messages: parse(text),
      add: (body) =>
        change((messages) => [...messages, { clientRequestId: newId('message'), body, writtenAt: Date.now() }]),
      remove: (id) => change((messages) => messages.filter(({ clientRequestId }) => clientRequestId !== id)),
    };
  }, [key, text]);
}
