import { engineVersion } from '@runledger/domain';
import type { ParkedTask, ReadModelStatus } from '@runledger/protocol';
import type { Request, State } from './catalog.js';
import type { Table } from './projection.js';
import { baseName } from './tables.js';

interface Findings {
  rules: string;
  state: State | undefined;
  requests: readonly Request[];
  lagMs: number;
  parked: readonly (ParkedTask & { total: number })[];
}

/** A rebuild shows from the moment that it is called for, even if the follower has not begun it yet. */
export function describe(
  tables: readonly Table[],
  { rules, state, requests, lagMs, parked }: Findings,
): ReadModelStatus {
  const { live = null, next = null } = state ?? {};
  const items = tables.map((table) => {
    const { name, version } = table;
    const served = live?.tables.includes(baseName(table)) ? live : null;
    const build = next?.rules === rules && next.tables.includes(baseName(table)) ? next : null;
    const isCalledFor =
      served?.rules !== rules ||
      served.engine !== engineVersion ||
      requests.some(({ taskId, projection }) => taskId === null && (projection ?? name) === name);
    const own = parked.filter(({ projection }) => projection === name);
    return {
      name,
      version,
      engine: served?.engine ?? null,
      rules: served?.rules ?? null,
      lagMs,
      rebuild: build || isCalledFor ? { tasksDone: build?.tasks ?? 0, tasks: live?.tasks ?? null } : null,
      parkedCount: own[0]?.total ?? 0,
      parked: own.map(({ total, ...task }) => task),
    };
  });
  return { rules, items };
}
