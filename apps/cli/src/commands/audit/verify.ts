import type { ResponseOf } from '@runledger/client';
import { clientCommand, repeated } from '../../command.js';
import { connect } from '../../connection/connect.js';
import { print } from '../../terminal/output.js';
import { counted } from '../../terminal/text.js';
import { downloadBundle, readBundle, recordProgress } from './bundles.js';
import { checkpointHelp, keyHelp, readTrust } from './trust.js';

type Verification = ResponseOf<'verifyLog'>;

export const verify = clientCommand(
  'verify',
  "Check a bundle with no server, or else the live log. Either way the checks run here, and not on the server's word.",
  'verify log.ndjson --key runledger.pub --checkpoint kept.checkpoint',
)
  .argument('[file]', 'a bundle, or - for standard input')
  .option('--key <key>', keyHelp, repeated)
  .option('--checkpoint <file>', checkpointHelp)
  .option('--task <id>', 'of the live log, only this task')
  .option('--strict', 'also fail unless every record is sealed under a key that you gave')
  .action(async (file, { task, strict, ...options }, self) => {
    if (file !== undefined && task !== undefined)
      self.error('error: --task is for the live log. A bundle is verified whole.');
    const trust = await readTrust(options);
    const bundle = file === undefined ? downloadBundle(connect(options), { task, ...trust }) : readBundle(file);
    const { verifyBundle } = await import('@runledger/audit');
    const found = await verifyBundle(bundle, { ...trust, onProgress: recordProgress('Verified') });
    const verification = strict ? strictly(found) : found;
    print(verification, () => describeVerification(verification));
    if (!verification.ok) process.exitCode = 1;
  });

function strictly(found: Verification): Verification {
  if (!found.ok || (found.keyTrusted && found.unsealed === 0)) return found;
  const detail = 'Not every record is sealed under a key that you gave.';
  return { ...found, ok: false, faults: [{ code: 'not_sealed', detail, stream: null, revision: null, line: null }] };
}

export function describeVerification({
  ok,
  log,
  tenant,
  task,
  records,
  faults,
  proved,
  notProved,
}: Verification): string[] {
  const part = tenant === null ? '' : `${task === null ? 'the tasks' : `task ${task}`} of tenant ${tenant} in `;
  const subject = log === null ? '' : `: ${counted(records, 'record')} of ${part}log ${log.slice(0, 16)}`;
  const section = (title: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : ['', title, ...lines.map((line) => `  - ${line}`)];
  return [
    ok ? `Verified${subject}.` : `Verification FAILED${subject.replace(':', ' after')}.`,
    ...section('Faults', faults.map(describeFault)),
    ...section('Proved', proved),
    ...section('Not proved', notProved),
  ];
}

function describeFault({ code, detail, stream, revision, line }: Verification['faults'][number]): string {
  const place = [stream, revision && `revision ${revision}`, line && `line ${line}`].filter(Boolean).join(', ');
  return `${place && `${place}: `}${detail} (${code})`;
}
