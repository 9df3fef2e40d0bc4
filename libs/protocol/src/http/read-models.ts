import { z } from 'zod';
import { count, id } from '../scalars.js';
import { route } from './route.js';

export const parkedTaskSchema = z
  .object({
    tenant: z.string(),
    taskId: z.string(),
    projection: z.string().describe('The read model that has no rows for the task.'),
    revision: count.describe('The record that could not be projected.'),
    error: z.string(),
  })
  .meta({ id: 'ParkedTask' });
export type ParkedTask = z.infer<typeof parkedTaskSchema>;

const readModelSchema = z.object({
  name: z.string(),
  version: z.int(),
  engine: z.int().nullable(),
  rules: z.string().nullable().describe('The id of the policy that is being served. Null until the first build ends.'),
  lagMs: count.describe('The age of the oldest record that it does not show yet.'),
  rebuild: z
    .object({ tasksDone: count, tasks: count.nullable().describe('Null in a first build.') })
    .nullable()
    .describe('Null unless one is waiting or under way.'),
  parkedCount: count,
  parked: z.array(parkedTaskSchema).describe('The first 20.'),
});

const statusSchema = z
  .object({ rules: z.string().describe('The id of the policy in force.'), items: z.array(readModelSchema) })
  .meta({ id: 'ReadModelStatus' });
export type ReadModelStatus = z.infer<typeof statusSchema>;

export const readModelRoutes = {
  listReadModels: route({
    method: 'GET',
    path: '/v1/read-models',
    summary: 'For each read model: the policy that it serves, its lag, any rebuild, and its parked tasks.',
    roles: [],
    response: statusSchema,
  }),
  rebuild: route({
    method: 'POST',
    path: '/v1/rebuilds',
    summary: 'Begin to build one read model, or all, beside the live ones. Follow it at /v1/read-models.',
    roles: [],
    status: 202,
    body: z.strictObject({ projection: id.optional() }),
    response: statusSchema,
  }),
  reprojectTask: route({
    method: 'POST',
    path: '/v1/tasks/:task/reproject',
    summary: "Replay one task's records into the read models, and say where it is still parked.",
    roles: [],
    params: z.object({ task: id }),
    response: z.object({ parked: z.array(parkedTaskSchema) }),
  }),
};
