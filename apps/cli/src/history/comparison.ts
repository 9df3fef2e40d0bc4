import type { Comparison, Explanation } from '@runledger/protocol';

export const comparisonHeading = ['Run', 'Paperclip', 'These rules'];

function did({ state, failure, phase, phaseCode, decision }: Comparison['mirrored']): string[] {
  return [
    failure === null ? state : `${state} (${failure})`,
    ...(phase === null ? [] : [`coordinator: ${phase}${phaseCode === null ? '' : ` (${phaseCode})`}`]),
    ...(decision === null ? [] : [`status: ${decision.status} (${decision.reason})`]),
  ];
}

function say({ runId, opinion }: Comparison, { retry, resume, runs }: Explanation['task']): string[] {
  const isUnapplied = retry.strategy === 'finalize_result' && runs.at(-1)?.id === runId;
  return [
    opinion ? `status: ${opinion.status} (${opinion.reason})` : 'too little is known to judge it',
    ...(opinion?.differs ? ['this differs from what Paperclip decided'] : []),
    ...(isUnapplied ? ['Retry applies its saved result, with no new run'] : []),
    ...(resume.skipped.includes(runId) ? ['not resumed from: it never started work'] : []),
    ...(resume.usable && resume.runId === runId && !isUnapplied ? ['the next run resumes from it'] : []),
  ];
}

/** A row for each run of a mirror. Each cell is a list of lines. */
export const comparisonRows = ({ comparison, task }: Explanation): string[][][] =>
  comparison.map((run) => [[run.runId], did(run.mirrored), say(run, task)]);
