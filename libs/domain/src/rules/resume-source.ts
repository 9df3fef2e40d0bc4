import type { Resume } from '@runledger/protocol';
import type { Rules } from '../rules.js';
import { isLive, ownCheckpoint, type RunState } from '../state/run.js';
import { missingSession, newestRun, type TaskState } from '../state/task.js';
import { because, firstMatch, otherwise, plainly, refuse, revisionsOf, when, type Verdict } from '../verdict.js';

export interface Source {
  run: RunState | undefined;
  usable: boolean;
  /** Newest first. */
  skipped: RunState[];
  /** Why the search went no further back than this run. */
  kept?: Verdict<unknown>;
}

/** The run that the agent's next run or attempt resumes from. Starting a run and the view both call this. */
export function resumeSource(
  rules: Rules,
  task: TaskState,
  agent: string | null,
  toolContract: string | null,
): Verdict<Source> {
  const newest = newestRun(task);
  const recovering = newest?.nextAttempt ? newest : undefined;
  if (recovering && ownCheckpoint(recovering)) {
    return plainly<Source>(
      'exact_checkpoint_resume',
      { run: recovering, usable: true, skipped: [] },
      recovering.checkpoint,
    );
  }
  const window = task.runs
    .filter((run) => run.claim.agent === agent && run !== recovering)
    .slice(-rules.policy.resume.window);
  return usability(task, select(rules, window.filter(isBarrier).reverse()), toolContract);
}

const isBarrier = (run: RunState): boolean =>
  run.claim.mode === 'legacy' ||
  isLive(run) ||
  run.mirrored?.unseen != null ||
  (run.checkpoint ?? run.controllerCheckpoint ?? run.firstProcess ?? run.firstRunnerEvent) !== null;

/** Only positive proof lets a run be skipped: any sign of work keeps it as the source. */
const skipping = (rules: Rules, run: RunState): Verdict<'skip' | null> =>
  firstMatch<'skip' | null>(
    [
      refuse(run.claim.mode !== 'native' || run.state !== 'failed', 'skip_run_not_failed', run.ended ?? run.started),
      refuse(run.providerWorkStarted?.value !== false, 'skip_work_not_ruled_out', run.providerWorkStarted ?? run.ended),
      refuse(run.released === null, 'skip_run_not_released', run.ended),
      refuse(run.firstProcess !== null, 'skip_run_had_process', run.firstProcess),
      // A result is a runner event, so this also rules out a saved result.
      refuse(run.firstRunnerEvent !== null, 'skip_run_had_events', run.firstRunnerEvent),
      refuse(run.controllerCheckpoint !== null, 'skip_controller_checkpoint', run.controllerCheckpoint),
      refuse(run.firstOwnCheckpoint !== null, 'skip_own_checkpoint', run.firstOwnCheckpoint),
      refuse(run.mirrored?.unseen != null, 'skip_evidence_unseen', run.mirrored?.unseen),
      refuse(!rules.policy.resume.skipUnstartedFollowUps, 'skip_disabled', run.providerWorkStarted),
    ],
    otherwise('unstarted_follow_ups_skipped', 'skip'),
  );

const isSameSession = ({ checkpoint: a }: RunState, { checkpoint: b }: RunState): boolean =>
  a?.backend === b?.backend && a?.driver === b?.driver && a?.providerSessionId === b?.providerSessionId;

type Selection = Omit<Source, 'usable'>;

function select(rules: Rules, barriers: RunState[]): Selection {
  const [newest] = barriers;
  for (const [index, run] of barriers.entries()) {
    const kept = skipping(rules, run);
    if (kept.value === 'skip') continue;
    const skipped = barriers.slice(0, index);
    const stranger = skipped.find((followUp) => !isSameSession(followUp, run));
    if (!stranger) return { run, skipped, kept };
    return { run: newest, skipped: [], kept: because('skip_other_session', stranger.checkpoint, run.checkpoint) };
  }
  return { run: newest, skipped: [], kept: newest && because('skip_nothing_behind', newest.started) };
}

/** An unusable source is never searched behind: the next run starts a fresh session. */
function usability(task: TaskState, selection: Selection, toolContract: string | null): Verdict<Source> {
  const { run, skipped } = selection;
  const unusable = { ...selection, usable: false };
  if (!run) return plainly<Source>('no_prior_run', unusable);
  const saved = ownCheckpoint(run) ?? run.controllerCheckpoint;
  const missing = missingSession(task, run.checkpoint?.providerSessionId);
  const reason = skipped.length > 0 ? 'unstarted_follow_ups_skipped' : 'source_checkpointed';
  const proofs = skipped.map((followUp) => followUp.providerWorkStarted);

  return firstMatch<Source>(
    [
      when(run.claim.mode === 'legacy', 'source_legacy', unusable, run.started),
      when(isLive(run), 'source_unfinished', unusable, run.started),
      when(run.replaced !== null, 'source_replaced', unusable, run.replaced),
      when(saved === null, 'source_has_no_checkpoint', unusable, run.checkpoint, run.ended),
      when(run.claim.toolContract !== toolContract, 'tool_contract_changed', unusable, run.started),
      when(missing !== undefined, 'provider_session_missing', unusable, missing),
    ],
    otherwise(reason, { ...selection, usable: true }, saved, run.ended, ...proofs),
  );
}

/** Until a start names its tool contract, the newest run's is the best guess at it. */
export const expectedSource = (rules: Rules, task: TaskState): Verdict<Source> =>
  resumeSource(rules, task, task.assignee, newestRun(task)?.claim.toolContract ?? null);

export function describeSource({ value: { run, usable, skipped }, reason, evidence }: Verdict<Source>): Resume {
  const resume = {
    runId: run?.id ?? null,
    usable,
    reason,
    skipped: skipped.map(({ id }) => id),
    evidence: revisionsOf(evidence),
  };
  if (!usable || !run?.checkpoint) return resume;
  const { backend, driver, providerSessionId, cursor } = run.checkpoint;
  return { ...resume, checkpoint: { backend, driver, providerSessionId, cursor } };
}
