import { z } from 'zod';
import { policySchema } from '../policy.js';
import { id, revision, time } from '../scalars.js';
import { flag, readers, roleSchema, route } from './route.js';

const tokenSchema = z.object({
  id: z.string(),
  name: z.string().nullable(),
  role: roleSchema,
  tenant: z.string(),
  createdAt: time,
  expiresAt: time.nullable(),
  revokedAt: time.nullable(),
});
export type TokenView = z.infer<typeof tokenSchema>;

export const authorSchema = z.object({
  kind: z.enum(['person', 'controller', 'runner', 'ledger']),
  id: z.string().describe('The id of the token that was used. For a runner, of the token that started its run.'),
  onBehalfOf: z.string().optional(),
});
export type Author = z.infer<typeof authorSchema>;

const tailRecordSchema = z
  .object({
    position: z.string().describe('Opaque. It is also the id of the server-sent event.'),
    taskId: z.string(),
    revision,
    type: z.string(),
    author: authorSchema,
    recordedAt: time,
    runId: z.string().nullable(),
    seq: revision.nullable(),
    data: z.record(z.string(), z.unknown()).nullable(),
    content: z.unknown().describe('The envelope or text. Null when the record has none, or it was erased.'),
  })
  .meta({ id: 'TailRecord' });
export type TailRecord = z.infer<typeof tailRecordSchema>;

const webhookEvents = z.array(z.enum(['task.status_changed', 'task.stuck'])).min(1);
const webhookSchema = z.object({
  id: z.string(),
  url: z.string().describe('Without its credentials and query.'),
  tenant: z.string(),
  events: webhookEvents,
  createdAt: time,
  pending: z.int().describe('Deliveries that are waiting.'),
  lastError: z.string().nullable(),
});

const health = (path: string, summary: string) =>
  route({
    method: 'GET',
    path,
    summary,
    roles: 'public',
    unmetered: true,
    response: z.object({ status: z.literal('ok') }),
  });

export const serviceRoutes = {
  health: health('/healthz', 'The process is up.'),
  ready: health('/readyz', 'The process can reach its log.'),
  openApi: route({
    method: 'GET',
    path: '/openapi.json',
    summary: 'This document.',
    roles: 'public',
    response: z.record(z.string(), z.unknown()),
  }),
  metrics: route({
    method: 'GET',
    path: '/metrics',
    summary: 'Metrics of this process and of the whole log, for Prometheus.',
    roles: ['monitor'],
    unmetered: true,
    text: 'text/plain; version=0.0.4; charset=utf-8',
    response: z.string(),
  }),
  createToken: route({
    method: 'POST',
    path: '/v1/tokens',
    summary: 'Issue a token. Its secret is shown only here.',
    roles: [],
    status: 201,
    body: z.strictObject({ role: roleSchema, tenant: id.optional(), name: id, expiresAt: time.optional() }),
    response: tokenSchema.extend({ token: z.string() }),
  }),
  listTokens: route({
    method: 'GET',
    path: '/v1/tokens',
    summary: 'List tokens, without their secrets.',
    roles: [],
    response: z.object({ items: z.array(tokenSchema) }),
  }),
  revokeToken: route({
    method: 'DELETE',
    path: '/v1/tokens/:token',
    summary: 'Revoke a token, and the tokens of the runs that it started.',
    roles: [],
    params: z.object({ token: id }),
    response: tokenSchema,
  }),
  getRules: route({
    method: 'GET',
    path: '/v1/rules',
    summary: 'The policy in force.',
    roles: readers,
    response: z.object({ id: z.string(), engine: z.int(), activatedAt: time, policy: policySchema }),
  }),
  tail: route({
    method: 'GET',
    path: '/v1/events',
    summary: "Follow a tenant's records. Last-Event-ID resumes after that position.",
    roles: readers,
    query: z.strictObject({
      task: id.optional(),
      run: id.optional(),
      type: id.optional(),
      after: id
        .optional()
        .describe('A position, "start" or "now". The default is "start" for one task or run, else "now".'),
      output: flag.default(true).describe('False leaves out plain output, such as deltas and logs.'),
    }),
    response: tailRecordSchema,
    stream: true,
  }),
  createWebhook: route({
    method: 'POST',
    path: '/v1/webhooks',
    summary: "Deliver a tenant's status changes and stuck tasks from now on. The secret is shown only here.",
    roles: [],
    status: 201,
    body: z.strictObject({
      url: z.url({ protocol: /^https?$/ }).max(2000),
      tenant: id.optional(),
      events: webhookEvents.default(['task.status_changed', 'task.stuck']),
    }),
    response: webhookSchema.extend({ secret: z.string() }),
  }),
  listWebhooks: route({
    method: 'GET',
    path: '/v1/webhooks',
    summary: 'List webhooks, with how their deliveries stand.',
    roles: [],
    response: z.object({ items: z.array(webhookSchema) }),
  }),
  removeWebhook: route({
    method: 'DELETE',
    path: '/v1/webhooks/:webhook',
    summary: 'Remove a webhook, and drop its waiting deliveries.',
    roles: [],
    params: z.object({ webhook: id }),
    response: z.object({ id: z.string() }),
  }),
};
