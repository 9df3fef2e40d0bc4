import { z } from 'zod';

export const problemSchema = z
  .looseObject({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.string().describe('Stable. For a refusal by a rule it is the reason code.'),
    detail: z.string().describe('What went wrong, and what to do about it.'),
    index: z.int().optional().describe('Which event or fact of the request was refused, counted from 0.'),
    line: z.int().optional().describe('Which line of an NDJSON body was refused, counted from 1.'),
    expectedSourceSeq: z.int().optional(),
    runId: z.string().optional().describe('The run that stands in the way.'),
    taskId: z.string().optional().describe('The other task that stands in the way.'),
    dueAt: z.string().optional(),
    evidence: z.array(z.int()).optional(),
  })
  .meta({ id: 'Problem' });
export type Problem = z.infer<typeof problemSchema>;
