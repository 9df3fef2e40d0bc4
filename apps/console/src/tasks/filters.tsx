import type { Query } from '@runledger/client';
import { limits } from '@runledger/protocol/limits.js';
import { useEffect, useRef, type ReactNode } from 'react';
import { capitalised } from '../parts/format.js';
import { Icon } from '../parts/icon.js';
import { stateLooks, states, statuses } from '../parts/standing.js';
import { setParams, useParams } from '../shell/address.js';

export function useFilter(): Query<'listTasks'> {
  const { search, status, state, reason, assignee, workspace, parent } = useParams();
  return {
    search: search?.trim() || undefined,
    status: statuses.find((known) => known === status),
    state: states.find((known) => known === state),
    reason,
    assignee,
    workspace,
    parent,
  };
}

export function Filters(): ReactNode {
  const params = useParams();
  const search = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focus = (event: KeyboardEvent): void => {
      if (event.key !== '/' || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      search.current?.select();
    };
    addEventListener('keydown', focus);
    return () => removeEventListener('keydown', focus);
  }, []);
  const bound = (name: string) => ({
    value: params[name] ?? '',
    onChange: ({ target }: { target: { value: string } }) => setParams({ [name]: target.value }),
  });

  return (
    <div className="filters" role="search">
      <label className="search">
        <Icon name="search" />
        <input
          ref={search}
          type="search"
          aria-label="Search"
          placeholder="Search titles and ids"
          maxLength={limits.idLength}
          {...bound('search')}
        />
        <kbd>/</kbd>
      </label>
      <select aria-label="State" {...bound('state')}>
        <option value="">Any state</option>
        {states.map((state) => (
          <option key={state} value={state}>
            {stateLooks[state][0]}
          </option>
        ))}
      </select>
      <select aria-label="Status" {...bound('status')}>
        <option value="">Any status</option>
        {statuses.map((status) => (
          <option key={status} value={status}>
            {capitalised(status)}
          </option>
        ))}
      </select>
      <input aria-label="Agent" placeholder="Agent" size={12} maxLength={limits.idLength} {...bound('assignee')} />
      {Object.entries({ reason: 'Stuck on', workspace: 'Workspace', parent: 'Subtasks of' }).map(
        ([name, label]) =>
          params[name] && (
            <button
              key={name}
              className="chip"
              title="Remove this filter"
              onClick={() => setParams({ [name]: undefined })}
            >
              {label} <code>{params[name]}</code> <Icon name="cross" />
            </button>
          ),
      )}
    </div>
  );
}
