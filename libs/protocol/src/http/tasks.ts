import { z } from 'zod';
import { limits } from '../limits.js';
import { count, id, moment, pathId, rulesName, text, time } from '../scalars.js';
import { parkedTaskSchema } from './read-models.js';
import { flag, pageSize, paged, readers, route } from './route.js';
import {
  presentationStateSchema,
  retryStrategySchema,
  statusSchema,
  taskSummarySchema,
  taskViewSchema,
  usageSchema,
} from './view.js';

const task = z.object({ task: id });
const blockedBy = z.array(id).max(limits.dependencies);
const criterion = z.union([id, z.strictObject({ id, description: text.optional() })]);

const steer = (action: string, summary: string) =>
  route({
    method: 'POST',
    path: `/v1/tasks/:task/${action}`,
    summary,
    roles: ['operator'],
    params: task,
    response: taskViewSchema,
  });

export const taskRoutes = {
  createTask: route({
    method: 'POST',
    path: '/v1/tasks',
    summary: 'Create a task. Sending the same id and body again gives the same task.',
    roles: ['operator', 'controller'],
    status: 201,
    body: z.strictObject({
      id: pathId.optional(),
      title: z.string().min(1).max(limits.titleLength),
      description: z.string().max(limits.textLength).optional(),
      assignee: id.nullish(),
      workspace: id.nullish(),
      parent: id.nullish(),
      blockedBy: blockedBy.optional(),
      criteria: z.array(criterion).max(limits.criteria).optional(),
    }),
    response: taskViewSchema,
  }),
  listTasks: route({
    method: 'GET',
    path: '/v1/tasks',
    summary: 'List tasks, newest first.',
    roles: readers,
    query: z.strictObject({
      status: statusSchema.optional(),
      state: presentationStateSchema.optional(),
      reason: id.optional(),
      stuck: flag.optional(),
      assignee: id.optional(),
      workspace: id.optional(),
      parent: id.optional(),
      search: id.optional().describe('Part of an id or title, in any case.'),
      cursor: id.optional(),
      limit: pageSize(50),
    }),
    response: paged(taskSummarySchema).extend({
      parked: z.array(parkedTaskSchema).optional().describe('Tasks that this or another read model lacks, if any.'),
    }),
  }),
  stuckCauses: route({
    method: 'GET',
    path: '/v1/stuck',
    summary: 'Count stuck tasks by cause, the longest stuck first.',
    roles: readers,
    response: z.object({ items: z.array(z.object({ reason: z.string(), tasks: count, since: time })) }),
  }),
  getTask: route({
    method: 'GET',
    path: '/v1/tasks/:task',
    summary: "A task's status, Retry and resume source, read from its own stream: now, or at a past moment.",
    roles: readers,
    params: task,
    query: z.strictObject({ at: moment.optional(), rules: rulesName.optional() }),
    response: taskViewSchema,
  }),
  editTask: route({
    method: 'PATCH',
    path: '/v1/tasks/:task',
    summary: "Set a task's status, assignee or dependencies.",
    roles: ['operator'],
    params: task,
    body: z
      .strictObject({ status: statusSchema.optional(), assignee: id.nullish(), blockedBy: blockedBy.optional() })
      .refine((edit) => Object.keys(edit).length > 0, 'give at least one of status, assignee and blockedBy'),
    response: taskViewSchema,
  }),
  sendMessage: route({
    method: 'POST',
    path: '/v1/tasks/:task/messages',
    summary: "Send a message to a task's agent.",
    roles: ['operator'],
    params: task,
    body: z.strictObject({ clientRequestId: id, body: text }),
    response: z.object({ messageId: z.string(), duplicate: z.boolean() }),
  }),
  retryTask: route({
    method: 'POST',
    path: '/v1/tasks/:task/retry',
    summary: 'Retry the newest run, or apply its saved result again.',
    roles: ['operator'],
    params: task,
    body: z.strictObject({ observedRunId: id }),
    response: z.object({ receiptId: z.string(), strategy: retryStrategySchema, coalesced: z.boolean() }),
  }),
  stopTask: steer('stop', 'End the current response. A new message starts the next one.'),
  pauseTask: steer('pause', 'Stop the runs of a task and of its subtasks, and hold them until Resume.'),
  resumeTask: steer('resume', 'Lift a Pause.'),
  attestStop: route({
    method: 'POST',
    path: '/v1/tasks/:task/attest',
    summary: "Vouch that a run's processes are gone.",
    roles: ['operator'],
    params: task,
    body: z.strictObject({ runId: id, reason: text }),
    response: taskViewSchema,
  }),
  answerRequest: route({
    method: 'POST',
    path: '/v1/tasks/:task/requests/:request',
    summary: 'Answer a question (answer), or decide an approval (approved).',
    roles: ['operator'],
    params: task.extend({ request: id }),
    body: z
      .strictObject({ answer: text.optional(), approved: z.boolean().optional() })
      .refine((body) => Object.keys(body).length > 0, 'give "answer" for a question, or "approved" for an approval'),
    response: taskViewSchema,
  }),
  usage: route({
    method: 'GET',
    path: '/v1/usage',
    summary: 'Tokens and cost, summed by task, agent, model or UTC day.',
    roles: readers,
    query: z.strictObject({
      by: z.enum(['task', 'agent', 'model', 'day']).default('task'),
      from: z.iso.date().optional(),
      to: z.iso.date().optional().describe('Inclusive.'),
      cursor: z.string().max(2000).optional(),
      limit: pageSize(200),
    }),
    response: paged(usageSchema.extend({ key: z.string().nullable() })),
  }),
};
