import type { Author, MirrorTaskData, RequestKind, Status } from '@runledger/protocol';
import type { StatusCause } from '../records/decision.js';
import type { Time } from '../time.js';
import type { Mark } from '../verdict.js';
import type { Debt, Input } from './owed.js';
import type { RunState } from './run.js';

export interface OpenRequest extends Mark {
  id: string;
  kind: RequestKind;
  runId: string;
}

export interface Remark {
  kind: 'message' | 'question' | 'answer' | 'result';
  revision: number;
  approved?: boolean;
}

/** A task that an import copies from another system, which alone can change it. */
export interface Mirror {
  system: string;
  sourceStatus: string;
  /** The newest time that it was seen at. Its answers do not move on with the clock. */
  asOf: Time;
  /** The newest record that holds its title. */
  described: Mark;
  rest: MirrorTaskData['mirror.task_seen']['rest'];
}

export interface TaskState {
  id: string;
  mirror: Mirror | null;
  /** At revision 0 while the task does not exist. */
  created: Mark;
  assignee: string | null;
  assigned: Mark;
  workspace: string | null;
  /** The newest claim of the workspace that was used or voided. No start may rest on it, or on an older one. */
  workspaceClaim: number;
  parent: string | null;
  criteria: string[];

  blockedBy: string[];
  dependenciesSet: Mark;
  dependenciesAwaited: Mark | null;
  cycle: (Mark & { checked: boolean }) | null;

  /** As recorded. Read it through `statusOf`, since the policy says how a failure is shown. */
  status: Mark & { value: Status; cause: StatusCause; reason: string };
  statusSetByPerson: Mark | null;
  paused: Mark | null;
  /** Since a restore. */
  held: Mark | null;
  /** The cause that was last recorded as `task.stuck`. */
  stuckCause: string | null;

  debts: Debt[];
  automaticRuns: number;
  /** The newest run's result was incomplete, and no person has acted since. */
  incomplete: Mark | null;

  pending: Input[];
  requests: OpenRequest[];
  /** The newest part of what was said, for a fresh session to read. */
  conversation: Remark[];
  conversationCut: boolean;
  receipts: { key: string; revision: number }[];
  missingSessions: (Mark & { providerSessionId: string })[];
  runs: RunState[];
}

const never: Mark = { revision: 0, at: '' };

export const initialState = (id: string): TaskState => ({
  id,
  mirror: null,
  created: never,
  assignee: null,
  assigned: never,
  workspace: null,
  workspaceClaim: 0,
  parent: null,
  criteria: [],
  blockedBy: [],
  dependenciesSet: never,
  dependenciesAwaited: null,
  cycle: null,
  status: { ...never, value: 'todo', cause: 'ledger', reason: 'task_created' },
  statusSetByPerson: null,
  paused: null,
  held: null,
  stuckCause: null,
  debts: [],
  automaticRuns: 0,
  incomplete: null,
  pending: [],
  requests: [],
  conversation: [],
  conversationCut: false,
  receipts: [],
  missingSessions: [],
  runs: [],
});

export const exists = (task: TaskState): boolean => task.created.revision > 0;

/** The record whose content is the title and description. */
export const describedAt = (task: TaskState): Mark => task.mirror?.described ?? task.created;

export const isClosed = (task: TaskState): boolean => task.status.value === 'done' || task.status.value === 'cancelled';

export const newestRun = (task: TaskState): RunState | undefined => task.runs.at(-1);

/** The newest run that could have done anything: one that was cancelled at the last gate hides nothing behind it. */
export const lastWorkingRun = (task: TaskState): RunState | undefined => task.runs.findLast((run) => !run.undone);

/** The working run before the newest run. */
export const predecessor = (task: TaskState): RunState | undefined =>
  task.runs.slice(0, -1).findLast((run) => !run.undone);

export const findRun = (task: TaskState, id: string): RunState | undefined =>
  task.runs.findLast((run) => run.id === id);

export const isReassigned = (task: TaskState, run: RunState): boolean => task.assignee !== run.claim.agent;

export const isInput = (debt: Debt): boolean => debt.cause === 'message_received' || debt.cause === 'request_answered';

export const needsCycleCheck = (task: TaskState): boolean => task.cycle !== null;

export const missingSession = (task: TaskState, providerSessionId: string | undefined): Mark | undefined =>
  task.missingSessions.find((session) => session.providerSessionId === providerSessionId);

/** A message's key belongs to its author. Any other key belongs to the task, and a second author conflicts with it. */
export const receiptKey = (type: string, author: Author, key: string): string =>
  JSON.stringify(type === 'task.message_sent' ? [key, author.id, author.onBehalfOf] : [key]);
