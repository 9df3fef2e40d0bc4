import { useSyncExternalStore } from 'react';

function subscribe(notify: () => void): () => void {
  addEventListener('storage', notify);
  return () => removeEventListener('storage', notify);
}

/** An empty text removes the key. The browser tells only other tabs of a change, so this one is told here. */
export function store(storage: Storage, key: string, text: string): void {
  if (text === '') storage.removeItem(key);
  else storage.setItem(key, text);
  dispatchEvent(new Event('storage'));
}

export function useStored(storage: Storage, key: string): [string, (text: string) => void] {
  return [useSyncExternalStore(subscribe, () => storage.getItem(key) ?? ''), (text) => store(storage, key, text)];
}
