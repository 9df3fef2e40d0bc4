import type { ReactNode } from 'react';
import { duration } from '../parts/format.js';
import { settings, type Draft } from './draft.js';

interface Props {
  draft: Draft;
  inForce: Draft;
  onChange: (draft: Draft) => void;
}

export function Editor({ draft, inForce, onChange }: Props): ReactNode {
  return Object.entries(settings).map(([key, { kind, meaning }]) => {
    const value = draft[key] ?? '';
    const set = (text: string): void => onChange({ ...draft, [key]: text });
    const bound = { value, onChange: ({ target }: { target: { value: string } }) => set(target.value) };
    const isList = kind === 'codes';
    return (
      <label key={key} className={`setting ${isList ? 'list' : ''} ${value === inForce[key] ? '' : 'changed'}`}>
        <span>
          <code>{key}</code>
          <small>
            {meaning}
            {kind === 'ms' && Number(value) > 0 && `: ${duration(Number(value))}`}
          </small>
        </span>
        {kind === 'flag' ? (
          <input type="checkbox" checked={value === 'true'} onChange={({ target }) => set(String(target.checked))} />
        ) : typeof kind !== 'string' ? (
          <select {...bound}>
            {kind.map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>
        ) : isList ? (
          <textarea rows={1} spellCheck={false} {...bound} />
        ) : (
          <input inputMode={kind === 'delays' ? 'text' : 'numeric'} {...bound} />
        )}
      </label>
    );
  });
}
