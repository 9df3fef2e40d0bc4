import type { Directory } from './directory.js';
import type { Source } from './source.js';

/** What becomes one task: an issue with its runs, or the runs that one agent made on one day for no issue. */
export interface Subject {
  task: string;
  company: string;
  issue: string | null;
  runs: string[];
}

interface Listed {
  company: string;
  issue: string | null;
  agent: string | null;
  day: string | null;
  runs: string[] | null;
  unfinished: number | null;
}

const tasksPerChunk = 40;
const runsPerChunk = 200;

/** A run that has not finished may yet be given an issue, and a run belongs to one task for ever. So it waits. */
function listing(source: Source): string {
  const context = (key: string): string =>
    source.has('runs', 'context_snapshot') ? `context_snapshot->>'${key}'` : 'NULL';
  return `DECLARE subjects NO SCROLL CURSOR FOR
    WITH runs AS (
      SELECT id, company_id, agent_id, created_at, status IN ('queued', 'scheduled_retry', 'running') AS unfinished,
        coalesce(${source.column('runs', 'native_issue_id')}::text, ${context('issueId')}, ${context('taskId')}) AS named
      FROM heartbeat_runs WHERE company_id::text = ANY($1)
    ), chosen AS (SELECT id, company_id, created_at FROM issues WHERE company_id::text = ANY($1))
    SELECT coalesce(chosen.company_id, runs.company_id) AS company, chosen.id AS issue,
      CASE WHEN chosen.id IS NULL THEN agent_id END AS agent,
      CASE WHEN chosen.id IS NULL THEN to_char(runs.created_at, 'YYYY-MM-DD') END AS day,
      array_agg(runs.id::text) FILTER (WHERE runs.id IS NOT NULL AND NOT (chosen.id IS NULL AND unfinished)) AS runs,
      count(*) FILTER (WHERE chosen.id IS NULL AND unfinished) AS unfinished
    FROM chosen FULL JOIN runs ON named = chosen.id::text AND runs.company_id = chosen.company_id
    GROUP BY 1, 2, 3, 4 ORDER BY min(coalesce(chosen.created_at, runs.created_at)), 2, 3`;
}

/** Every task to be, oldest first, in chunks whose rows can be read together. */
export async function* readSubjects(
  source: Source,
  directory: Directory,
  onWaiting: (runs: number) => void,
): AsyncGenerator<Subject[]> {
  await source.query({ text: listing(source), values: [[...directory.companies.keys()]] });
  let chunk: Subject[] = [];
  let runCount = 0;
  for (let page; (page = await source.query<Listed>({ text: 'FETCH 200 FROM subjects' })).length > 0;) {
    for (const { company, issue, agent, day, runs, unfinished } of page) {
      onWaiting(unfinished ?? 0);
      if (issue === null && runs === null) continue;
      const task = issue === null ? `runs-${day ?? ''}-${agent ?? ''}` : directory.task(issue);
      chunk.push({ task, company, issue, runs: runs ?? [] });
      runCount += runs?.length ?? 0;
      if (chunk.length < tasksPerChunk && runCount < runsPerChunk) continue;
      yield chunk;
      [chunk, runCount] = [[], 0];
    }
  }
  if (chunk.length > 0) yield chunk;
}

/** For showing progress. */
export async function countEvents(source: Source, directory: Directory): Promise<number> {
  const [counted] = await source.query<{ count: number }>({
    text: `SELECT count(*) FROM heartbeat_run_events JOIN heartbeat_runs run ON run.id = run_id
      WHERE run.company_id::text = ANY($1)`,
    values: [[...directory.companies.keys()]],
  });
  return counted?.count ?? 0;
}
