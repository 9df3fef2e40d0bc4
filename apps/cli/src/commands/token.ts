import { Option } from '@commander-js/extra-typings';
import type { ResponseOf } from '@runledger/client';
import { clientCommand, group, wholeNumber } from '../command.js';
import { connect } from '../connection/connect.js';
import { print, warn } from '../terminal/output.js';
import { moment, table } from '../terminal/text.js';

const dayMs = 86_400_000;
const example = 'token create --name build-farm --role controller';

const create = clientCommand('create', 'Issue a token. Its secret alone goes to standard output.', example)
  .requiredOption('--name <name>', 'the person or service that it belongs to')
  .addOption(
    new Option('--role <role>', 'what it may do')
      .choices(['admin', 'operator', 'controller', 'auditor', 'monitor'])
      .makeOptionMandatory(),
  )
  .option('--days <n>', 'let it expire after this many days', wholeNumber(1, 36_500))
  .action(async ({ name, role, days, ...options }) => {
    const { ledger, tenant } = connect(options);
    const expiresAt = days === undefined ? undefined : new Date(Date.now() + days * dayMs).toISOString();
    const issued = await ledger.createToken({ name, role, tenant, expiresAt });
    warn(`Issued ${issued.role} token ${issued.id} in tenant ${issued.tenant}. Its secret is not shown again.`);
    print(issued, () => [issued.token]);
  });

const list = clientCommand('list', 'List tokens, without their secrets.', 'token list').action(async (options) => {
  const tokens = await connect(options).ledger.listTokens();
  print(tokens, () =>
    table([
      ['TOKEN', 'ROLE', 'TENANT', 'CREATED', 'STATE', 'NAME'],
      ...tokens.items.map((item) => [
        item.id,
        item.role,
        item.tenant,
        moment(item.createdAt),
        state(item),
        item.name ?? '(erased)',
      ]),
    ]),
  );
});

function state({ revokedAt, expiresAt }: ResponseOf<'revokeToken'>): string {
  if (revokedAt !== null) return `revoked ${moment(revokedAt)}`;
  if (expiresAt === null) return 'active';
  return `${Date.parse(expiresAt) > Date.now() ? 'expires' : 'expired'} ${moment(expiresAt)}`;
}

const revoke = clientCommand('revoke', 'Revoke a token, and those of the runs that it started.', 'token revoke ID')
  .argument('<id>', 'its id in `token list`')
  .action(async (id, options) => {
    const revoked = await connect(options).ledger.revokeToken(id);
    print(revoked, () => [`Revoked token ${revoked.id}.`]);
  });

export const token = group('token', 'Issue, list and revoke tokens.', example, [create, list, revoke]);
