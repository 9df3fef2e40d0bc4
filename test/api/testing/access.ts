import type { RouteName } from '@runledger/protocol';
import { unique, type Api, type Request } from '../../support/api.js';
import { claim, createTask, type Run } from '../../support/runs.js';

export const roles = ['admin', 'operator', 'controller', 'auditor', 'monitor', 'runner'] as const;
export type Role = (typeof roles)[number];

export interface Access {
  /** Who may call it, written from doc/security.md and not from the route table. */
  allowed: readonly Role[] | 'anyone';
  /** A request that succeeds, about a new, running run. `admin` acts in the run's tenant. */
  request?: (run: Run, admin: Api) => Request | Promise<Request>;
  /** It names nothing, and answers with the tenant's tasks or with counts of them. */
  lists?: true;
}

const admins: Role[] = ['admin'];
const operators: Role[] = ['admin', 'operator'];
const controllers: Role[] = ['admin', 'controller'];
const auditors: Role[] = ['admin', 'auditor'];
const readers: Role[] = ['admin', 'operator', 'controller', 'auditor'];

function mirror(task: string) {
  const standing = { status: 'todo', sourceStatus: 'todo', assignee: null, parent: null, blockedBy: [] };
  const data = { ...standing, system: 'paperclip', group: 'company' };
  return { type: 'mirror.created', task, revision: 1, ref: 'row', at: new Date().toISOString(), data, content: {} };
}

const about = (body?: (run: Run) => unknown) => (run: Run) => ({ params: run.params, body: body?.(run) });
// No task is ever made in this tenant, so nothing is delivered.
const webhook = { url: 'https://hooks.invalid/', tenant: 'empty' };
const otherPolicy = { task: { failedRunStatus: 'in_review' } };

export const access: Record<RouteName, Access> = {
  health: { allowed: 'anyone' },
  ready: { allowed: 'anyone' },
  openApi: { allowed: 'anyone' },
  metrics: { allowed: ['admin', 'monitor'] },

  createToken: { allowed: admins, request: () => ({ body: { role: 'admin', name: 'Another' } }) },
  listTokens: { allowed: admins },
  revokeToken: {
    allowed: admins,
    request: async (_, admin) => ({
      params: { token: (await admin.ok('createToken', { body: { role: 'auditor', name: 'Leaver' } })).id },
    }),
  },

  createSignInLink: { allowed: readers },
  createSession: { allowed: readers },
  getSession: { allowed: readers },
  endSession: { allowed: readers },

  createTask: { allowed: ['admin', 'operator', 'controller'], request: () => ({ body: { title: 'New' } }) },
  getTask: { allowed: readers, request: about() },
  editTask: { allowed: operators, request: about(() => ({ status: 'cancelled' })) },
  sendMessage: { allowed: operators, request: about(() => ({ clientRequestId: 'm1', body: 'Hello' })) },
  stopTask: { allowed: operators, request: about() },
  pauseTask: { allowed: operators, request: about() },
  resumeTask: { allowed: operators, request: about() },
  attestStop: { allowed: operators, request: about((run) => ({ runId: run.id, reason: 'The host is gone' })) },
  retryTask: {
    allowed: operators,
    request: (run) => run.fail().then(() => ({ params: run.params, body: { observedRunId: run.id } })),
  },
  answerRequest: {
    allowed: operators,
    request: async (run) => {
      await run.append(
        run.event(1, { eventType: 'runtime_request.created', payload: { request: { requestId: 'q1' } } }),
      );
      return { params: { ...run.params, request: 'q1' }, body: { answer: 'Yes' } };
    },
  },

  startRun: {
    allowed: controllers,
    request: async (_, admin) => ({ params: { task: await createTask(admin) }, body: claim(unique('run')) }),
  },
  heartbeat: { allowed: controllers, request: about(() => ({ generation: 1 })) },
  reportFacts: { allowed: controllers, request: about((run) => run.fact(1, 'native.controller_released')) },
  appendEvents: { allowed: ['admin', 'controller', 'runner'], request: about((run) => run.event(1)) },
  listRunEvents: { allowed: readers, request: about() },
  getTranscript: { allowed: readers, request: about() },
  getTimings: { allowed: readers, request: about() },
  tail: { allowed: readers, request: (run) => ({ query: { task: run.task } }) },

  listTasks: { allowed: readers, lists: true },
  stuckCauses: { allowed: readers, lists: true },
  usage: { allowed: readers, lists: true },
  listWork: { allowed: controllers, lists: true },
  listReadModels: { allowed: admins },
  rebuild: { allowed: admins, request: () => ({ body: { projection: 'usage' } }) },
  reprojectTask: { allowed: admins, request: about() },

  createWebhook: { allowed: admins, request: () => ({ body: webhook }) },
  listWebhooks: { allowed: admins },
  removeWebhook: {
    allowed: admins,
    request: async (_, admin) => ({ params: { webhook: (await admin.ok('createWebhook', { body: webhook })).id } }),
  },

  getSeal: { allowed: readers },
  seal: { allowed: readers },
  rotateKey: { allowed: admins },
  exportTenant: { allowed: auditors, request: (run) => ({ query: { task: run.task } }) },
  exportLog: { allowed: admins },
  verifyTenant: { allowed: auditors, request: () => ({ body: {} }) },
  verifyLog: { allowed: admins, request: () => ({ body: {} }) },
  backup: { allowed: admins },
  erase: { allowed: admins, request: (run) => ({ body: { task: run.task, reason: 'Asked for', dryRun: false } }) },
  releaseTask: { allowed: operators, request: about() },
  releaseAll: { allowed: operators },

  listMirrors: { allowed: admins },
  findHoldings: { allowed: admins, request: (run) => ({ body: { tasks: [run.task] } }) },
  importRecords: { allowed: admins, request: () => ({ body: mirror(unique('PAP')) }) },

  getRules: { allowed: readers },
  listRules: { allowed: readers },
  activateRules: { allowed: admins, request: () => ({ body: { policy: {} } }) },
  diffRules: { allowed: readers, lists: true, request: () => ({ body: { policy: otherPolicy } }) },
  replay: { allowed: readers, lists: true },
  explainTask: { allowed: readers, request: about(() => ({})) },
  getCase: { allowed: readers, request: about() },

  getSeal: { allowed: readers },
  seal: { allowed: readers },
  rotateKey: { allowed: admins },
  exportTenant: { allowed: auditors, request: (run) => ({ query: { task: run.task } }) },
  verifyTenant: { allowed: auditors, request: (run) => ({ body: { task: run.task } }) },
  exportLog: { allowed: admins },
  verifyLog: { allowed: admins, request: () => ({ body: {} }) },
  backup: { allowed: admins },
  erase: { allowed: admins, request: (run) => ({ body: { task: run.task, reason: 'Asked', dryRun: false } }) },
  releaseTask: { allowed: operators, request: about() },
  releaseAll: { allowed: operators },

  listMirrors: { allowed: admins },
  findHoldings: { allowed: admins, request: (run) => ({ body: { tasks: [run.task] } }) },
  importRecords: {
    allowed: admins,
    request: () => ({
      body: {
        type: 'event',
        task: 't',
        run: 'r',
        revision: 2,
        ref: 'row',
        at: '2027-01-01T00:00:00.000Z',
        eventType: 'log',
        payload: '{}',
        digest: null,
      },
    }),
  },
};
