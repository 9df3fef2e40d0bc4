import { byAge, type Source } from './source.js';
import type { Subject } from './subjects.js';
import type { Row } from './tables.js';

export interface RunDossier {
  run: Row<'runs'>;
  events: number;
  /** The highest `seq` among them. */
  lastSeq: number;
  coordinator: Row<'coordinators'> | undefined;
  results: Row<'results'>[];
  contract: Row<'contracts'> | undefined;
  hasControllerCheckpoint: boolean;
}

/** Everything about a task but its events. Each list is oldest first. */
export interface Dossier {
  subject: Subject;
  issue: Row<'issues'> | undefined;
  comments: Row<'comments'>[];
  blockers: Row<'relations'>[];
  activity: Row<'activity'>[];
  decisions: Row<'decisions'>[];
  cards: Row<'cards'>[];
  interactions: Row<'interactions'>[];
  runs: RunDossier[];
}

const actions = "'issue.created', 'issue.updated', 'issue.checked_out', 'issue.blockers_updated'";

function grouped<Item>(items: Item[], keyOf: (item: Item) => string | undefined): (key: string | null) => Item[] {
  const groups = new Map<string | null | undefined, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return (key) => groups.get(key) ?? [];
}

export async function readDossiers(source: Source, subjects: Subject[]): Promise<Dossier[]> {
  const ids = [subjects.flatMap(({ issue }) => issue ?? [])];
  const issues = grouped(await source.rows('issues', 'WHERE id = ANY($1)', ids), (row) => row.id);
  const ofIssue = (row: { issue_id: string }): string => row.issue_id;
  const comments = grouped(await source.rows('comments', `WHERE issue_id = ANY($1) ${byAge}`, ids), ofIssue);
  const decisions = grouped(await source.rows('decisions', `WHERE issue_id = ANY($1) ${byAge}`, ids), ofIssue);
  const pending = "WHERE issue_id = ANY($1) AND status = 'pending' ORDER BY kind";
  const interactions = grouped(await source.rows('interactions', pending, ids), ofIssue);
  const blocking = "WHERE related_issue_id = ANY($1) AND type = 'blocks'";
  const blockers = grouped(await source.rows('relations', blocking, ids), (row) => row.related_issue_id);
  const history = `WHERE entity_type = 'issue' AND entity_id = ANY($1) AND action IN (${actions}) ${byAge}`;
  const activity = grouped(await source.rows('activity', history, ids), (row) => row.entity_id);
  const raised = `WHERE source_issue_id = ANY($1) ${byAge}`;
  const cards = grouped(await source.rows('cards', raised, ids), (row) => row.source_issue_id);

  const owners = new Map(subjects.flatMap(({ task, runs }) => runs.map((run) => [run, task])));
  const runs = grouped(await readRuns(source, [...owners.keys()]), ({ run }) => owners.get(run.id));
  return subjects.map((subject) => ({
    subject,
    issue: issues(subject.issue)[0],
    comments: comments(subject.issue),
    blockers: blockers(subject.issue),
    activity: activity(subject.issue),
    decisions: decisions(subject.issue),
    cards: cards(subject.issue),
    interactions: interactions(subject.issue),
    runs: runs(subject.task),
  }));
}

async function readRuns(source: Source, runIds: string[]): Promise<RunDossier[]> {
  const ids = [runIds];
  const ofRun = (row: { run_id: string }): string => row.run_id;
  const runs = await source.rows('runs', `WHERE id = ANY($1) ${byAge}`, ids);
  const coordinators = grouped(await source.rows('coordinators', 'WHERE run_id = ANY($1)', ids), ofRun);
  const results = grouped(await source.rows('results', `WHERE run_id = ANY($1) ${byAge}`, ids), ofRun);
  const saved = 'WHERE run_id = ANY($1) GROUP BY run_id';
  const checkpoints = grouped(await source.rows('controllerCheckpoints', saved, ids), ofRun);
  const contractIds = [runs.flatMap((run) => run.completion_contract_id ?? [])];
  const contracts = grouped(await source.rows('contracts', 'WHERE id = ANY($1)', contractIds), (row) => row.id);
  const text = 'SELECT run_id, count(*), max(seq) FROM heartbeat_run_events WHERE run_id = ANY($1) GROUP BY run_id';
  const counts = grouped(
    await source.query<{ run_id: string; count: number; max: number }>({ text, values: ids }),
    ofRun,
  );
  return runs.map((run) => ({
    run,
    events: counts(run.id)[0]?.count ?? 0,
    lastSeq: counts(run.id)[0]?.max ?? -Infinity,
    coordinator: coordinators(run.id)[0],
    results: results(run.id),
    contract: contracts(run.completion_contract_id)[0],
    hasControllerCheckpoint: checkpoints(run.id).length > 0,
  }));
}
