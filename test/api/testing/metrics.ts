import type { Api } from '../../support/api.js';

/** Each series of a scrape, by its name and labels. */
export async function scrape(api: Api): Promise<Record<string, number>> {
  const lines = (await api.ok('metrics')).matchAll(/^([^#\s].*) (\S+)$/gm);
  return Object.fromEntries([...lines].map(([, series, value]) => [series, Number(value)]));
}
