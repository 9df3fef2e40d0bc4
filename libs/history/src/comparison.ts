import {
  revisionsOf,
  secondOpinion,
  type Context,
  type Entry,
  type EntryOf,
  type Rules,
  type RunState,
  type TaskState,
  type Time,
} from '@runledger/domain';
import type { Comparison } from '@runledger/protocol';
import type { Step } from './steps.js';

const runsCompared = 20;

/** For each of a mirror's newest runs: what its system did, and what these rules make of the same evidence. */
export function compareRuns(
  rules: Rules,
  task: TaskState,
  steps: readonly Step[],
  contextAt: (task: TaskState, time: Time) => Promise<Context>,
): Promise<Comparison[]> {
  const compare = async (run: RunState): Promise<Comparison> => {
    const own = steps.filter(({ entries: [entry] }) => isAbout(run, entry));
    const newest = <Type extends Entry['type']>(type: Type): EntryOf<Type> | undefined =>
      own.map(({ entries: [entry] }) => entry).findLast((entry): entry is EntryOf<Type> => entry.type === type);
    const [decided, coordinator] = [newest('mirror.decided'), newest('mirror.coordinator_seen')?.data];
    const mirrored = {
      state: newest('mirror.run_seen')?.data.sourceStatus ?? run.state,
      failure: run.failure?.code ?? null,
      phase: coordinator?.sourcePhase ?? null,
      phaseCode: coordinator?.sourceCode ?? null,
      decision: decided ? { status: decided.data.to, reason: decided.data.reason } : null,
    };
    const moment = own.find(({ entries: [{ revision }] }) => revision === (decided ?? run.ended)?.revision);
    // A run that succeeded with no result in sight may have given one that the import cannot read.
    const isJudged = run.ended !== null && (run.state !== 'succeeded' || run.result !== null);
    if (!moment || !isJudged) return { runId: run.id, mirrored, opinion: null };

    const { before, entries } = moment;
    const { value, reason, evidence, passed } = secondOpinion(
      rules,
      before,
      await contextAt(before, entries[0].at),
      run,
    );
    const grounds = { reason, evidence: revisionsOf(evidence), passed: [...new Set(passed)] };
    const status = value?.status ?? before.status.value;
    return {
      runId: run.id,
      mirrored,
      opinion: { ...grounds, status, differs: status !== (decided?.data.to ?? status) },
    };
  };
  return Promise.all(task.runs.slice(-runsCompared).map(compare));
}

const isAbout = ({ id }: RunState, entry: Entry): boolean =>
  entry.type === 'mirror.decided' ? entry.data.run === id : 'runId' in entry && entry.runId === id;
