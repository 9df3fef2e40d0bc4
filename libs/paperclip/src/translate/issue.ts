import { textAt, valueAt } from '@runledger/ledger';
import { statusSchema, type MirrorTaskData, type Status } from '@runledger/protocol';
import type { Directory } from '../source/directory.js';
import type { Dossier } from '../source/dossiers.js';
import type { Row } from '../source/tables.js';
import type { RowDraft } from './draft.js';
import { asCode, asId, latest, listAt } from './values.js';

type Change = MirrorTaskData['mirror.task_changed'];
type Issue = Row<'issues'>;

const isKnownStatus = (status: string): boolean => status === 'backlog' || statusSchema.safeParse(status).success;

const statusOf = (status: string): { status: Status; sourceStatus: string } => ({
  status: statusSchema.safeParse(status).data ?? 'todo',
  sourceStatus: asCode(status),
});

/** An issue's records: its creation first, and its snapshot last, which settles whatever its history left out. */
export function issueDrafts(issue: Issue, dossier: Dossier, names: Directory): { first: RowDraft; rest: RowDraft[] } {
  const assignee = issue.assignee_agent_id === null ? null : names.agent(issue.assignee_agent_id);
  const blockedBy = dossier.blockers.map((blocker) => names.task(blocker.issue_id)).sort();
  const parent = issue.parent_id === null ? null : names.task(issue.parent_id);
  const now = { ...statusOf(issue.status), assignee, blockedBy, parent };
  const changes = [...started(issue), ...dossier.activity.flatMap((row) => changeDrafts(row, names))];
  const company = names.companies.get(issue.company_id)?.name;

  const first: RowDraft = {
    type: 'mirror.created',
    ref: `issues/${issue.id}#created`,
    at: issue.created_at,
    data: { ...now, ...atCreation(dossier.activity, names), system: 'paperclip', group: issue.company_id },
    content: { title: issue.title, description: issue.description, company },
  };
  const snapshot: RowDraft = {
    type: 'mirror.task_seen',
    ref: `issues/${issue.id}`,
    at: changes.reduce((time, { at }) => latest(time, at), issue.updated_at),
    data: { ...now, updatedAt: issue.updated_at, rest: restOf(issue, dossier) },
    // The count makes a change that is logged late bring a new snapshot with it.
    content: { ...issue, company, changes: changes.length },
    flags: isKnownStatus(issue.status) ? undefined : ['unknown_status'],
  };
  const { comments, decisions, cards } = dossier;
  return {
    first,
    rest: [...comments.map(comment), ...decisions.map(decision), ...changes, ...cards.map(card), snapshot],
  };
}

function restOf(issue: Issue, { interactions: [asked] }: Dossier): MirrorTaskData['mirror.task_seen']['rest'] {
  if (issue.status === 'backlog' || issue.hidden_at !== null) return 'mirror_shelved';
  if (asked) return asked.kind.includes('question') ? 'question_open' : 'approval_open';
  return issue.assignee_agent_id === null && issue.assignee_user_id !== null ? 'mirror_with_person' : null;
}

const tasksIn = (ids: unknown[], names: Directory): string[] => ids.map((id) => names.task(String(id))).sort();

/** The values that the earliest changes replaced. What never changed is as it is now. */
function atCreation(activity: Row<'activity'>[], names: Directory): Partial<Change> & { status: Status } {
  const earliest = (read: (details: unknown, action: string) => unknown): unknown =>
    activity.map(({ details, action }) => read(details, action)).find((value) => value !== undefined);
  const status = earliest((details, action) =>
    action === 'issue.created'
      ? valueAt(details, 'status')
      : (valueAt(details, 'fromStatus') ?? valueAt(details, '_previous', 'status')),
  );
  const agent = earliest((details) => valueAt(details, '_previous', 'assigneeAgentId'));
  const edit = activity.find(({ action }) => action === 'issue.blockers_updated')?.details;
  const [after, added, removed] = ['blockedByIssueIds', 'addedBlockedByIssueIds', 'removedBlockedByIssueIds'].map(
    (key) => listAt(valueAt(edit, key)),
  );
  const before = [...(after ?? []).filter((id) => !added?.includes(id)), ...(removed ?? [])];
  return {
    ...statusOf(typeof status === 'string' ? status : 'todo'),
    ...(agent !== undefined && { assignee: typeof agent === 'string' ? names.agent(agent) : null }),
    ...(edit !== undefined && { blockedBy: tasksIn(before, names) }),
  };
}

/** Paperclip does not log every start of work, but keeps the time of one. */
function started({ id, started_at: at }: Issue): RowDraft[] {
  const data = { ...statusOf('in_progress'), by: 'system' } as const;
  return at === null ? [] : [{ type: 'mirror.task_changed', ref: `issues/${id}#started-${at}`, at, data, content: {} }];
}

function changeDrafts(row: Row<'activity'>, names: Directory): RowDraft[] {
  const { action, details, actor_type: actor } = row;
  if (action === 'issue.created') return [];
  const status =
    action === 'issue.checked_out' ? 'in_progress' : (textAt(details, 'toStatus') ?? textAt(details, 'status'));
  const agent = valueAt(details, 'assigneeAgentId');
  const blockers = valueAt(details, 'blockedByIssueIds');
  const change = {
    ...(status !== null && statusOf(status)),
    ...(agent !== undefined && { assignee: typeof agent === 'string' ? names.agent(agent) : null }),
    ...(Array.isArray(blockers) && { blockedBy: tasksIn(blockers, names) }),
  };
  if (Object.keys(change).length === 0) return [];
  const reason = textAt(details, 'reasonCode');
  const by = actor === 'user' ? 'person' : actor === 'agent' ? 'agent' : 'system';
  return [
    {
      type: 'mirror.task_changed',
      ref: `activity_log/${row.id}`,
      at: row.created_at,
      actor: by === 'person' ? asId(row.actor_id) : undefined,
      data: { ...change, by, reason: reason === null ? undefined : asCode(reason) },
      content: row,
      flags: status === null || isKnownStatus(status) ? undefined : ['unknown_status'],
    },
  ];
}

function comment(row: Row<'comments'>): RowDraft {
  const { author_user_id: user, deleted_at: deletedAt } = row;
  const byPerson = (row.author_type ?? 'user') === 'user' && user !== null && row.created_by_run_id === null;
  return {
    type: 'mirror.commented',
    ref: `issue_comments/${row.id}`,
    at: row.created_at,
    actor: user === null ? undefined : asId(user),
    data: { updatedAt: latest(row.created_at, row.updated_at, deletedAt), byPerson: byPerson && deletedAt === null },
    content: deletedAt === null ? row : { ...row, body: null },
  };
}

const decision = (row: Row<'decisions'>): RowDraft => ({
  type: 'mirror.decided',
  ref: `status_decisions/${row.id}`,
  at: row.created_at,
  data: {
    run: row.run_id,
    from: asCode(row.from_status),
    to: asCode(row.to_status),
    reason: asCode(row.reason_code),
    applied: row.application_state !== 'proposed' && row.application_state !== 'rejected',
  },
  content: row,
});

const card = (row: Row<'cards'>): RowDraft => ({
  type: 'mirror.card_seen',
  ref: `issue_recovery_actions/${row.id}`,
  at: row.updated_at,
  data: {
    updatedAt: row.updated_at,
    kind: asCode(row.kind),
    status: asCode(row.status),
    owner: asCode(row.owner_type),
    cause: asCode(row.cause),
  },
  content: row,
});

const unowned = { assignee: null, blockedBy: [], parent: null };

/** The task that holds one agent's runs of one day that belong to no issue. It is done, so it is never stuck. */
export function holderDraft({ subject }: Dossier, run: Row<'runs'>, names: Directory): RowDraft {
  const [agent, day] = [names.agent(run.agent_id), run.created_at.slice(0, 'yyyy-mm-dd'.length)];
  const standing = { ...unowned, assignee: agent, status: 'done', sourceStatus: 'no_issue' } as const;
  return {
    type: 'mirror.created',
    ref: `agents/${run.agent_id}#${day}`,
    at: `${day}T00:00:00.000Z`,
    data: { ...standing, system: 'paperclip', group: subject.company },
    content: { title: `Runs of ${agent} on ${day} that belong to no issue` },
  };
}

/** It has no time of its own but that of the import that missed it. */
export const deletionDraft = (issueId: string, at: string): RowDraft => ({
  type: 'mirror.task_seen',
  ref: `issues/${issueId}`,
  at,
  data: { ...unowned, status: 'cancelled', sourceStatus: 'deleted', rest: null, updatedAt: new Date(0).toISOString() },
  content: { title: '(deleted in Paperclip)' },
});
