import { z } from 'zod';
import { revision, time } from '../scalars.js';

const decisionSummarySchema = z.object({
  type: z.string(),
  runId: z.string().nullable(),
  reason: z.string(),
  evidence: z.array(revision),
  data: z.record(z.string(), z.unknown()),
});
export type DecisionSummary = z.infer<typeof decisionSummarySchema>;

const mismatchSchema = z.object({
  taskId: z.string(),
  revision: revision.describe("The first of the command's records."),
  at: time,
  command: z.string(),
  cause: z.enum(['decision_differs', 'decision_missing', 'engine_changed', 'rules_unknown', 'record_unreadable']),
  rules: z.string().nullable(),
  engine: z.object({ recorded: z.int().nullable(), replayed: z.int() }),
  recorded: z.array(decisionSummarySchema),
  replayed: z.array(decisionSummarySchema),
  refusal: z.string().nullable().describe('The reason, if the command is now refused.'),
});
export type Mismatch = z.infer<typeof mismatchSchema>;

export const historyRoutes = {};
