import { maskedJson, type Holding } from '@runledger/protocol';
import { rowVersion } from '../digests.js';
import type { Directory } from '../source/directory.js';
import type { Dossier } from '../source/dossiers.js';
import { EventReader } from '../source/events.js';
import type { Source } from '../source/source.js';
import { fitted, type Draft, type RowDraft } from '../translate/draft.js';
import { holderDraft, issueDrafts } from '../translate/issue.js';
import { runDrafts } from '../translate/run.js';
import { latest } from '../translate/values.js';

interface Step {
  draft: RowDraft;
  /** Its time, unless that would put it before the task or the run that it belongs to. */
  order: string;
}

/** What a task's stream lacks. */
export interface Plan {
  /** The row that the task's first record must be of. */
  ref: string;
  steps: Step[];
  readers: Map<string, EventReader>;
}

/** Undefined when the dossier has neither an issue nor a run. */
export function planTask(source: Source, names: Directory, dossier: Dossier, holding: Holding): Plan | undefined {
  const { issue, runs } = dossier;
  const own = issue
    ? issueDrafts(issue, dossier, names)
    : runs[0] && { first: holderDraft(dossier, runs[0].run, names), rest: [] };
  if (!own) return undefined;

  const groups = [...runs.map((run) => runDrafts(run, names, source)), own.rest];
  const isNews = newsFilter(holding);
  const steps = groups.flatMap((drafts) => {
    const floor = latest(own.first.at, drafts === own.rest ? null : drafts[0]?.at);
    return drafts.flatMap(isNews).map((draft) => ({ draft, order: latest(draft.at, floor) }));
  });
  steps.sort((a, b) => Number(a.order > b.order) - Number(a.order < b.order));

  const held = new Map(holding.runs.map((run) => [run.id, run]));
  const readers = runs.map((run) => new EventReader(source, run, held.get(run.run.id)));
  const first = isNews(own.first).map((draft) => ({ draft, order: '' }));
  return {
    ref: own.first.ref,
    steps: [...first, ...steps],
    readers: new Map(readers.map((reader) => [reader.run, reader])),
  };
}

/** Passes a row that the log lacks, or holds another version of. */
export function newsFilter({ rows, erased, newestAt }: Holding): (draft: RowDraft) => RowDraft[] {
  const versions = new Map(rows);
  const textless = new Set(erased);
  return (given) => {
    const held = versions.get(given.ref);
    if (held === undefined) return [fitted(given)];
    if (!('updatedAt' in given.data)) return [];
    // Paperclip touches a row for any reason, and each new snapshot would bring erased text back.
    const draft = textless.has(given.ref) ? { ...given, content: {} } : fitted(given);
    if (held === rowVersion(maskedJson(draft.data).json, maskedJson(draft.content).json)) return [];
    // A new version must not show at a moment before the one that it replaces.
    return [{ ...draft, at: latest(draft.at, given.data.updatedAt, newestAt) }];
  };
}

/**
 * Merges a task's rows with its runs' events, oldest first, in short stretches. The order depends on the rows alone, so
 * an import that is interrupted and run again builds the same stream.
 */
export async function* inOrder({ steps, readers }: Plan): AsyncGenerator<Draft[]> {
  const toBeCreated = new Set(steps.flatMap(({ draft }) => (draft.type === 'mirror.run_created' ? [draft.run] : [])));
  let open: EventReader[] = [];
  for (const reader of readers.values())
    if (!toBeCreated.has(reader.run) && (await reader.turnPage())) open.push(reader);

  let stretch: Draft[] = [];
  for (let index = 0; index < steps.length || open.length > 0;) {
    const step = steps[index];
    const reader = earliest(open);
    const event = reader?.next;
    if (event && (!step || event.at <= step.order)) {
      stretch.push(event);
      if (reader.take()) continue;
      yield stretch;
      stretch = [];
      if (!(await reader.turnPage())) open = open.filter((other) => other !== reader);
    } else if (step) {
      stretch.push(step.draft);
      index++;
      const begun = step.draft.type === 'mirror.run_created' ? readers.get(step.draft.run) : undefined;
      if (begun && (await begun.turnPage())) open.push(begun);
    }
  }
  yield stretch;
}

function earliest(readers: EventReader[]): EventReader | undefined {
  let first = readers[0];
  for (const reader of readers) if ((reader.next?.at ?? '') < (first?.next?.at ?? '')) first = reader;
  return first;
}
