import { z } from 'zod';
import { limits } from '../limits.js';
import { partialPolicySchema, policySchema } from '../policy.js';
import { count, id, moment, revision, rulesName, time } from '../scalars.js';
import { readers, route } from './route.js';
import { authorSchema } from './service.js';
import { answersSchema, taskViewSchema } from './view.js';

const data = z.record(z.string(), z.unknown());
const namedAuthorSchema = authorSchema.extend({ name: z.string().nullable().describe("The token's name.") });
export type NamedAuthor = z.infer<typeof namedAuthorSchema>;

const groundsSchema = z
  .object({
    reason: z.string().describe('The row of the rule that matched. For a refusal, the guard that failed.'),
    evidence: z.array(revision),
    passed: z.array(z.string()).describe('The reasons that were checked first, and ruled out.'),
  })
  .meta({ id: 'Grounds' });
export type Grounds = z.infer<typeof groundsSchema>;

const decisionSummarySchema = groundsSchema
  .omit({ passed: true })
  .extend({ type: z.string(), runId: z.string().nullable(), summary: z.string(), data })
  .meta({ id: 'DecisionSummary' });
export type DecisionSummary = z.infer<typeof decisionSummarySchema>;

const redecidedSchema = z.object({
  taskId: z.string(),
  revision: revision.describe("The first of the command's records."),
  at: time,
  command: z.string(),
  recorded: z.array(decisionSummarySchema),
  replayed: z.array(decisionSummarySchema),
  refusal: z.string().nullable().describe('The reason, if the command is now refused.'),
});
export type Redecided = z.infer<typeof redecidedSchema>;

const mismatchSchema = redecidedSchema.extend({
  cause: z.enum(['decision_differs', 'decision_missing', 'engine_changed', 'rules_unknown', 'record_unreadable']),
  rules: z.string().nullable(),
  engine: z.object({ recorded: z.int().nullable(), replayed: z.int() }),
});
export type Mismatch = z.infer<typeof mismatchSchema>;

const causes = z.array(z.string()).describe('The policy keys that make the difference, or "engine".');

const divergenceSchema = redecidedSchema
  .extend({ causes })
  .describe('The first decision of a task that would have differed. What would have followed it cannot be known.');
export type Divergence = z.infer<typeof divergenceSchema>;

const standingSchema = answersSchema.pick({ status: true, presentation: true, retry: true, resume: true, next: true });
export type Standing = z.infer<typeof standingSchema>;

const changeSchema = z.object({ id: z.string(), causes, before: standingSchema, after: standingSchema });
export type AnswerChange = z.infer<typeof changeSchema>;

const timelineItemSchema = z
  .object({
    revision,
    at: time,
    type: z.string(),
    author: namedAuthorSchema,
    runId: z.string().nullable(),
    summary: z.string(),
    text: z.string().nullable().describe('The start of its message, question or result. Null if none, or erased.'),
    data,
    decision: groundsSchema.extend({ rules: z.string() }).nullable(),
  })
  .meta({ id: 'TimelineItem' });
export type TimelineItem = z.infer<typeof timelineItemSchema>;

const comparisonSchema = z.object({
  runId: z.string(),
  mirrored: z
    .object({
      state: z.string(),
      failure: z.string().nullable(),
      phase: z.string().nullable().describe("Its coordinator's."),
      phaseCode: z.string().nullable(),
      decision: z.object({ status: z.string(), reason: z.string() }).nullable(),
    })
    .describe('What the mirrored system did, in its own terms.'),
  opinion: groundsSchema
    .extend({ status: z.string(), differs: z.boolean() })
    .nullable()
    .describe('The status that these rules give for it. Null when too little is known.'),
});
export type Comparison = z.infer<typeof comparisonSchema>;

const explanationSchema = z.object({
  task: taskViewSchema,
  at: time.describe('The moment that the answers are for.'),
  isCurrent: z.boolean().describe('The answers are for now, under the rules in force.'),
  grounds: z.object({
    presentation: groundsSchema,
    retry: groundsSchema,
    resume: groundsSchema,
    kept: groundsSchema.nullable().describe('Why the resume source was not skipped for an older run.'),
    start: groundsSchema.describe('Whether the next run may start.'),
  }),
  timeline: z.array(timelineItemSchema).describe('A gap in the revisions is output, tool calls and other routine.'),
  omitted: count.describe('Older items that were left out. An earlier "at" shows them.'),
  comparison: z.array(comparisonSchema).describe("A mirror's 20 newest runs. Empty for any other task."),
  divergence: divergenceSchema.nullable().describe('Looked for only when other rules were named.'),
});
export type Explanation = z.infer<typeof explanationSchema>;

export const caseFormat = 1;

export const caseSchema = z.strictObject({
  format: z.literal(caseFormat, 'must be 1; a higher one needs a newer Runledger'),
  task: id,
  expect: z.record(z.string(), z.unknown()).describe('Any part of the view, and whether the decisions replay.'),
  rules: z.string().describe('The one of the policies that was in force.'),
  policies: z.record(z.string(), policySchema),
  context: data,
  records: z.array(z.looseObject({ revision, at: time, type: z.string(), author: authorSchema, data })).min(1),
});
export type Case = z.infer<typeof caseSchema>;

const chosenRules = { rules: rulesName.optional(), policy: partialPolicySchema.optional() };
type Chosen = Partial<Record<keyof typeof chosenRules, unknown>>;
const namesOne = ({ rules, policy }: Chosen): boolean => (rules === undefined) !== (policy === undefined);
const oneOfTwo = 'give one of "policy" and "rules"';

const activationSchema = z.object({
  id: z.string(),
  activatedAt: time,
  author: namedAuthorSchema,
  policy: policySchema,
});

const task = z.object({ task: id });
const tenant = { tenant: z.string() };
const cursor = id.optional();
const nextCursor = z.string().nullable();

export const historyRoutes = {
  explainTask: route({
    method: 'POST',
    path: '/v1/tasks/:task/explain',
    summary: "A task's timeline, and the grounds of each decision and answer, at any moment and under any rules.",
    roles: readers,
    reads: true,
    params: task,
    body: z
      .strictObject({ at: z.union([revision, moment]).optional(), ...chosenRules })
      .refine((body) => body.rules === undefined || body.policy === undefined, oneOfTwo),
    response: explanationSchema,
  }),
  getCase: route({
    method: 'GET',
    path: '/v1/tasks/:task/case',
    summary: 'A task as a test case: its records without their content, and the answers to expect.',
    roles: readers,
    params: task,
    query: z.strictObject({ at: moment.optional() }),
    response: caseSchema,
  }),
  replay: route({
    method: 'GET',
    path: '/v1/replay',
    summary: 'Decide the recorded decisions again, a page of tasks at a time. An admin who names no tenant covers all.',
    roles: readers,
    query: z.strictObject({ task: id.optional(), cursor }),
    response: z.object({
      tasks: count,
      decisions: count,
      mismatches: z.array(mismatchSchema.extend(tenant)),
      nextCursor,
    }),
  }),
  diffRules: route({
    method: 'POST',
    path: '/v1/rules/diff',
    summary: 'What a policy would change, a page of tasks at a time. An admin who names no tenant covers all.',
    roles: readers,
    reads: true,
    body: z
      .strictObject({
        ...chosenRules,
        tasks: z.array(id).min(1).max(limits.pageItems).optional(),
        from: time.optional(),
        to: time.optional().describe('Only tasks with a record in the period, and only its decisions, are looked at.'),
        cursor,
      })
      .refine(namesOne, oneOfTwo),
    response: z.object({
      rules: z.object({ before: z.string(), after: z.string() }),
      changes: z.array(z.object({ key: z.string(), before: z.unknown(), after: z.unknown() })),
      examined: count,
      tasks: z.array(changeSchema.extend(tenant)).describe('Those whose answers would change.'),
      decisions: z.array(divergenceSchema.extend(tenant)),
      unreadable: z
        .array(z.object({ ...tenant, id: z.string(), error: z.string() }))
        .describe("Tasks that were left out, because a record of theirs or of a neighbour's cannot be read."),
      nextCursor,
    }),
  }),
  activateRules: route({
    method: 'POST',
    path: '/v1/rules',
    summary: 'Put a policy in force. It changes no record and starts no work, and the read models are rebuilt.',
    roles: [],
    body: z
      .strictObject({
        ...chosenRules,
        replaces: z.string().optional().describe('The id of the policy that must still be in force.'),
      })
      .refine(namesOne, oneOfTwo),
    response: activationSchema,
  }),
  listRules: route({
    method: 'GET',
    path: '/v1/rules/history',
    summary: 'The policies that have been in force, oldest first.',
    roles: readers,
    response: z.object({ items: z.array(activationSchema) }),
  }),
};
