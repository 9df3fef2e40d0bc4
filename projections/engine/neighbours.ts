import {
  bareContext,
  dependencyState,
  initialState,
  isLive,
  needsCycleCheck,
  type Context,
  type TaskState,
} from '@runledger/domain';
import { ContextReader, revisionOf, taskStream, timeAfter, type Ledger, type Surroundings } from '@runledger/ledger';
import { sha256Hex } from '@runledger/log';
import type { Fold, Folds } from './folds.js';
import type { Link, TaskKey } from './projection.js';

/** All that one task's context takes from another. A change to anything else leaves its neighbours' rows alone. */
const aspects = {
  dependency: dependencyState,
  ancestor: (task: TaskState) => [task.paused !== null, task.parent],
  edges: (task: TaskState) => task.blockedBy,
};

const link = (topic: string[], value: unknown): Link => ({
  topic: JSON.stringify(topic),
  seen: sha256Hex(JSON.stringify([value])).slice(0, 16),
});

const aspectOf = (aspect: keyof typeof aspects, tenant: string, task: TaskState): Link =>
  link([aspect, tenant, task.id], aspects[aspect](task));

/** Nothing around a closed task matters to it, once its runs have ended. */
const isSettled = (task: TaskState): boolean =>
  dependencyState(task) !== 'open' && !needsCycleCheck(task) && !task.runs.some(isLive);

export interface Situation {
  context: Context;
  links: Link[];
  /** Apart from the others, since most tasks of a workspace do not care who holds it. */
  workspaceLink?: Link;
}

/** The streams that one step of the follower looks at. Each is read once, so that all of its tasks agree on them. */
export class Neighbours implements Surroundings {
  private readonly folded = new Map<string, Promise<Fold>>();
  private readonly claims = new Map<string, ReturnType<Surroundings['newestClaim']>>();
  private readonly contexts = new ContextReader(this);

  constructor(
    private readonly ledger: Ledger,
    private readonly folds: Folds,
    known: readonly Fold[] = [],
  ) {
    for (const fold of known) this.folded.set(fold.snapshot.stream, Promise.resolve(fold));
  }

  fold(key: TaskKey): Promise<Fold> {
    return remembered(this.folded, taskStream(key.tenant, key.taskId), () => this.folds.read(key));
  }

  async task(tenant: string, taskId: string): ReturnType<Surroundings['task']> {
    return (await this.fold({ tenant, taskId })).snapshot;
  }

  newestClaim(tenant: string, workspace: string): ReturnType<Surroundings['newestClaim']> {
    const read = async () => (await this.ledger.workspaces.read(tenant, workspace)).newest;
    return remembered(this.claims, JSON.stringify([tenant, workspace]), read);
  }

  /** Rejects if any read failed, so that a store in trouble is never taken for a broken task. */
  async checkReads(): Promise<void> {
    await Promise.all([...this.folded.values(), ...this.claims.values()]);
  }

  async situation({ snapshot }: Fold): Promise<Situation> {
    const { tenant, task } = snapshot;
    const bare = bareContext(timeAfter(this.ledger.clock, snapshot.head), revisionOf(snapshot));
    if (isSettled(task)) return { context: bare, links: [] };

    const visited = new Set<string>();
    const context = await new ContextReader({
      task: (_, id) => {
        visited.add(id);
        return this.task(tenant, id);
      },
      newestClaim: (_, workspace) => this.newestClaim(tenant, workspace),
    }).read(tenant, task, bare);
    const watch = (aspect: keyof typeof aspects, ids: readonly string[]): Promise<Link>[] =>
      ids.map(async (id) => aspectOf(aspect, tenant, (await this.task(tenant, id)).task));
    const links = await Promise.all([
      ...watch('dependency', task.blockedBy),
      ...watch(
        'ancestor',
        context.ancestors.map(({ id }) => id),
      ),
      ...watch('edges', needsCycleCheck(task) ? [...visited].sort() : []),
    ]);
    return {
      context,
      links,
      workspaceLink: task.workspace === null ? undefined : await this.holder(tenant, task.workspace),
    };
  }

  /** How a task now looks to those that link to it. */
  async outlook({ snapshot: { tenant, task } }: Fold): Promise<Link[]> {
    const own = (['dependency', 'ancestor', 'edges'] as const).map((aspect) => aspectOf(aspect, tenant, task));
    return task.workspace === null ? own : [...own, await this.holder(tenant, task.workspace)];
  }

  /** Who holds the workspace, as a task that has never run in it sees that. */
  async holder(tenant: string, workspace: string): Promise<Link> {
    const context = await this.contexts.read(tenant, { ...initialState(''), workspace }, bareContext('', 0));
    return link(['workspace', tenant, workspace], { ...context.workspace?.holder, revision: undefined });
  }
}

function remembered<Value>(values: Map<string, Value>, key: string, read: () => Value): Value {
  const value = values.get(key) ?? read();
  values.set(key, value);
  return value;
}
