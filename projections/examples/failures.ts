import { projection } from '../engine/projection.js';

/** Every failed run, with totals that say which agent fails how. */
export const failures = projection({
  name: 'failures',
  version: 1,
  columns: { run_id: 'text', agent: 'text', code: 'text', ended_at: 'timestamptz' },
  indexes: ['(tenant, ended_at)'],
  totals: { by: ['agent', 'code'], sum: [] },
  rows: ({ answers }) =>
    answers.runs.flatMap(({ id, agent, failure, endedAt }) =>
      failure ? [{ run_id: id, agent, code: failure.code, ended_at: endedAt }] : [],
    ),
});
