import type { ResponseOf } from '@runledger/client';
import { clientCommand, group } from '../../command.js';
import { connect } from '../../connection/connect.js';
import { Failure } from '../../failure.js';
import { print, warn } from '../../terminal/output.js';
import { ago, counted } from '../../terminal/text.js';
import { saveFile } from './bundles.js';
import { checkpointHelp, readTrust } from './trust.js';

export const seal = clientCommand(
  'seal',
  'Seal the log now. The checkpoint alone goes to standard output: keep it somewhere else.',
  'seal > kept.checkpoint',
  'seal --checkpoint kept.checkpoint --out kept.checkpoint',
)
  .option('--checkpoint <file>', checkpointHelp)
  .option('--out <file>', 'also save it, unless a check fails; this may be the kept file')
  .action(async ({ checkpoint, out, ...options }) => {
    const kept = checkpoint === undefined ? undefined : (await readTrust({ checkpoint })).kept;
    const status = await connect(options).ledger.audit.seal({ since: kept?.size });
    const { latest, refused } = status;
    if (!latest) throw new Failure('nothing_sealed', 'The log has no seal.');
    if (kept && !(await import('@runledger/audit')).extendsKept(kept, latest))
      throw new Failure('checkpoint_mismatch', 'The log does not extend the kept checkpoint. Run `runledger verify`.');
    warn(
      `The log was sealed ${ago(latest.sealedAt)}, at size ${latest.size}.`,
      ...(kept ? [`It extends the kept checkpoint of size ${kept.size}.`] : []),
      ...keyNotes(status),
    );
    print({ ...latest, refused }, () => latest.checkpoint.trimEnd().split('\n'));
    if (refused === 0) return out === undefined ? undefined : saveFile(out, [latest.checkpoint]);
    warn(`error: ${counted(refused, 'stream')} changed after being sealed. Run \`runledger verify\`.`);
    process.exitCode = 1;
  });

const keyNotes = ({ latest, key }: ResponseOf<'seal'>): string[] =>
  latest && latest.key !== key
    ? [`The latest seal is by another key than this process's, ${latest.key}. An auditor needs each process's key.`]
    : [];

const show = clientCommand(
  'show',
  'Print the public key that seals are signed with.',
  'key show > runledger.pub',
).action(async (options) => {
  const status = await connect(options).ledger.audit.getSeal();
  warn(...keyNotes(status));
  print({ key: status.key, rotatedAt: status.rotatedAt }, () => [status.key]);
});

const rotate = clientCommand(
  'rotate',
  'Replace the signing key. The old one signs its successor.',
  'key rotate',
).action(async (options) => {
  const { audit } = connect(options).ledger;
  const rotated = await audit.rotateKey();
  warn('The key was replaced. Whoever trusts the old one will trust this one too. Take a new backup.');
  print(rotated, () => [rotated.key]);
  await audit.seal().catch(() => warn('Nothing has been sealed with it yet. See `runledger seal`.'));
});

export const key = group('key', 'Show or rotate the key that signs seals.', 'key show', [show, rotate]);
