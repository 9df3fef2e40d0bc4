import { clientCommand } from '../command.js';
import { connect } from '../connection/connect.js';
import { invitation } from '../present/invitation.js';
import { print } from '../terminal/output.js';

export const consoleLink = clientCommand(
  'console',
  'Print a one-time link to the web console, which signs in with the rights of your token.',
  'console',
).action(async (options) => {
  const { ledger, server, tenant } = connect(options);
  const { path, expiresAt } = await ledger.sessions.createSignInLink();
  const link = new URL(server.url + path);
  if (tenant !== undefined) link.searchParams.set('tenant', tenant);
  print({ signInUrl: link.href, expiresAt }, () => invitation(link.href));
});
