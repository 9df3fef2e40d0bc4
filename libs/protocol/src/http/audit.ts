import { z } from 'zod';
import { count, id, revision, time } from '../scalars.js';
import { flag, readers, route } from './route.js';
import { taskViewSchema } from './view.js';

const ndjson = 'application/x-ndjson';
const treeSize = z.coerce.number<number>().int().positive();

const sealStatusSchema = z
  .object({
    latest: z
      .object({
        checkpoint: z.string().describe('A signed C2SP checkpoint. Keep it elsewhere, to check the log against later.'),
        size: count,
        key: z.string().describe('The public key that signed it.'),
        sealedAt: time,
        ageMs: count.describe('An idle log is not sealed again, so alert on unsealedSince instead.'),
        consistency: z.array(z.string()).optional().describe('The proof that it grew from the size given as `since`.'),
      })
      .nullable(),
    unsealedSince: time.nullable().describe('When the oldest record that waits for a seal was recorded.'),
    halted: z.string().nullable().describe('Why sealing has stopped, if it has.'),
    refused: count.describe('Streams that no longer extend their sealed head, and are not sealed again.'),
    key: z.string().describe('The public key of the process that answered.'),
    rotatedAt: time.nullable(),
  })
  .meta({ id: 'SealStatus' });
export type SealStatus = z.infer<typeof sealStatusSchema>;

const faultSchema = z.object({
  code: z.string(),
  detail: z.string(),
  stream: z.string().nullable(),
  revision: revision.nullable(),
  line: revision.nullable().describe("The bundle's line at which it was found."),
});
export type Fault = z.infer<typeof faultSchema>;

const verificationSchema = z
  .object({
    ok: z.boolean(),
    log: z.string().nullable(),
    tenant: z.string().nullable().describe('Null for the whole log.'),
    task: z.string().nullable(),
    records: count,
    streams: count,
    withoutContent: count.describe('Records whose content was erased, or left out of the bundle.'),
    unsealed: count,
    decisions: count,
    checkpoint: z.object({ note: z.string(), size: count, key: z.string() }).nullable().describe('The newest.'),
    keyTrusted: z.boolean().describe('Whether the newest checkpoint was checked against a key that the caller gave.'),
    faults: z.array(faultSchema).describe('The first bad record comes first. At most 100.'),
    proved: z.array(z.string()),
    notProved: z.array(z.string()),
  })
  .meta({ id: 'Verification' });
export type Verification = z.infer<typeof verificationSchema>;

const exportQuery = z.strictObject({ content: flag.default(true) });
const bundle = z.string().describe('A bundle. One without its end line was cut short.');

const trustSchema = z.strictObject({
  keys: z.array(z.string().max(300)).max(100).default([]).describe('The public keys to trust.'),
  checkpoint: z.string().max(10_000).optional().describe('A checkpoint that was kept elsewhere.'),
});

const erasureRequestSchema = z
  .strictObject({
    task: id.optional(),
    run: id.optional(),
    seq: revision.optional().describe('With `run`: only this one of its records.'),
    author: id.optional().describe("A token's id, or whom a service acted for."),
    match: z.string().min(3).max(4096).optional().describe('Exact text. It is not stored.'),
    allTenants: z.boolean().default(false).describe('With `author` or `match`: the whole log, not one tenant.'),
    reason: z.string().min(1).max(2000),
    dryRun: z.boolean().default(true),
  })
  .refine(({ task, run, author, match }) => [task, run, author, match].filter(Boolean).length === 1, {
    error: 'give exactly one of task, run, author and match',
  })
  .refine(({ run, seq }) => seq === undefined || run !== undefined, { error: 'seq goes with run' })
  .refine(({ task, run, allTenants }) => !allTenants || (task ?? run) === undefined, {
    error: 'allTenants goes with author or match',
  })
  .refine(({ match, reason }) => match === undefined || !reason.includes(match), {
    error: 'the reason is stored, so it must not hold the text to erase',
  });

const erasureProgressSchema = z
  .object({
    done: z.boolean().describe('True on the last line. Without it the work was cut short: send the request again.'),
    scanned: count,
    records: count.describe('Those erased so far, or that would be.'),
    permanent: count.describe('Records that hold the text in an identifier or code, which cannot be erased.'),
    webhooks: z
      .array(z.string())
      .optional()
      .describe('On the last line: those removed, since their URL holds the text.'),
    found: z.array(z.object({ stream: z.string(), records: count })).describe('Since the line before.'),
  })
  .meta({ id: 'ErasureProgress' });
export type ErasureProgress = z.infer<typeof erasureProgressSchema>;

export const auditRoutes = {
  getSeal: route({
    method: 'GET',
    path: '/v1/seal',
    summary: 'The latest seal, its age, and how sealing stands.',
    roles: readers,
    query: z.strictObject({ since: treeSize.optional().describe('The size of a checkpoint that was kept.') }),
    response: sealStatusSchema,
  }),
  seal: route({
    method: 'POST',
    path: '/v1/seal',
    summary: 'Wait until everything recorded so far is sealed.',
    roles: readers,
    query: z.strictObject({ since: treeSize.optional() }),
    response: sealStatusSchema,
  }),
  rotateKey: route({
    method: 'POST',
    path: '/v1/seal/rotate',
    summary: "Replace this process's signing key. The old key signs its successor.",
    roles: [],
    response: z.object({ key: z.string() }),
  }),
  exportTenant: route({
    method: 'GET',
    path: '/v1/export',
    summary: "A bundle of the tenant's tasks, or of one task, with proofs that their records were sealed.",
    roles: ['auditor'],
    query: exportQuery.extend({
      task: id.optional(),
      since: treeSize.optional().describe('The size of a kept checkpoint that the bundle will be checked against.'),
    }),
    response: bundle,
    text: ndjson,
  }),
  exportLog: route({
    method: 'GET',
    path: '/v1/log/export',
    summary: 'A bundle of the whole log, across tenants.',
    roles: [],
    query: exportQuery,
    response: bundle,
    text: ndjson,
  }),
  verifyTenant: route({
    method: 'POST',
    path: '/v1/verify',
    summary: "Have the server verify the tenant's tasks, or one task. To trust it less, verify an export.",
    roles: ['auditor'],
    reads: true,
    body: trustSchema.extend({ task: id.optional() }),
    response: verificationSchema,
  }),
  verifyLog: route({
    method: 'POST',
    path: '/v1/log/verify',
    summary: 'Have the server verify the whole log. To trust it less, verify an export.',
    roles: [],
    reads: true,
    body: trustSchema,
    response: verificationSchema,
  }),
  backup: route({
    method: 'POST',
    path: '/v1/log/backup',
    summary: 'A bundle of the whole log, with the private keys. Taking it is recorded.',
    roles: [],
    response: bundle,
    text: ndjson,
  }),
  releaseTask: route({
    method: 'POST',
    path: '/v1/tasks/:task/release',
    summary: 'Lift the hold that a restore put on a task.',
    roles: ['operator'],
    params: z.object({ task: id }),
    response: taskViewSchema,
  }),
  releaseAll: route({
    method: 'POST',
    path: '/v1/release',
    summary: "Lift the hold that a restore put on the tenant's tasks.",
    roles: ['operator'],
    response: z.object({ released: count }),
  }),
  erase: route({
    method: 'POST',
    path: '/v1/erasures',
    summary: 'Erase content for good, or by default only count it. Each line of the answer tells how far it has come.',
    roles: [],
    body: erasureRequestSchema,
    response: erasureProgressSchema,
    text: ndjson,
  }),
};
