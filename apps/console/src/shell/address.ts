import { useSearch, navigate } from 'wouter/use-browser-location';

export const base = '/console';

/** The tenant that an admin has chosen. Changing it loads the page again, so nothing of another is ever cached. */
export const chosenTenant = new URLSearchParams(location.search).get('tenant') ?? undefined;

export type Params = Record<string, string | number | undefined>;

function withParams(path: string, params: Params): string {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(params))
    if (value !== undefined && value !== '') query.set(key, String(value));
  return query.size > 0 ? `${path}?${query.toString()}` : path;
}

export const href = (path: string, params: Params = {}): string =>
  withParams(base + path, { tenant: chosenTenant, ...params });

export const taskHref = (id: string, params?: Params): string => href(`/tasks/${encodeURIComponent(id)}`, params);

const currentParams = (): Params => Object.fromEntries(new URLSearchParams(location.search));

/** This page, with some of its parameters changed. */
export const hrefWith = (changes: Params): string => withParams(location.pathname, { ...currentParams(), ...changes });

export const setParams = (changes: Params): void => navigate(hrefWith(changes), { replace: true });

export const useParams = (): Partial<Record<string, string>> => Object.fromEntries(new URLSearchParams(useSearch()));
