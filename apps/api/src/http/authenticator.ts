import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import { Ledger, Rejection, RunnerTokens, validate, type Answer, type Caller } from '@runledger/ledger';
import { headers, scalars, type Author, type Role } from '@runledger/protocol';
import { z } from 'zod';
import { isA, Sessions } from './sessions.js';

type Holder = Pick<Caller, 'tenant' | 'runner'> & { role: Role; id: string };

const unauthorized = (code: string, detail: string): Rejection => new Rejection(401, code, detail);
const noToken = unauthorized(
  'token_required',
  'Send a token as "Authorization: Bearer TOKEN". The first is admin.token in the data folder.',
);
const unknownToken = unauthorized('token_invalid', 'This ledger did not issue that token. Ask an admin for one.');
const revokedToken = unauthorized('token_revoked', 'The token was revoked. Ask an admin for a new one.');
const expiredToken = unauthorized('token_expired', 'The token has expired. Ask an admin for a new one.');
const endedSession = unauthorized('session_ended', 'The session has ended. Sign in again.');
export const spentLink = unauthorized(
  'link_spent',
  'The link was already used, or has expired. Run "runledger console" for another.',
);

const encodedId = z
  .string()
  .transform((text, context) => {
    try {
      return decodeURIComponent(text);
    } catch {
      context.addIssue('must be percent-encoded');
      return text;
    }
  })
  .pipe(scalars.id);

const callerHeaders = z.object({
  [headers.tenant]: encodedId.optional(),
  [headers.onBehalfOf]: encodedId.optional(),
  [headers.idempotencyKey]: scalars.id.optional(),
});

@Injectable()
export class Authenticator {
  constructor(
    private readonly ledger: Ledger,
    private readonly runnerTokens: RunnerTokens,
    private readonly sessions: Sessions,
  ) {}

  async authorize(sent: IncomingHttpHeaders, roles: readonly Role[], signsIn = false): Promise<Answer<Caller>> {
    const secret = /^Bearer +(\S+)$/i.exec(sent.authorization ?? '')?.[1];
    if (secret === undefined) return noToken;
    const session = isA('session', secret) || (signsIn && isA('link', secret)) ? secret : undefined;
    const tokenId = session && (await this.sessions.find(session));
    if (session && !tokenId) return isA('link', session) ? spentLink : endedSession;
    await this.ledger.freshSettings();
    // A token that another process has just issued is worth one look at the log.
    const holder =
      this.identify(secret, tokenId) ??
      (await this.ledger.tokens.stream.refresh().then(() => this.identify(secret, tokenId))) ??
      unknownToken;
    if (holder instanceof Rejection) return holder;

    const { role, id, runner } = holder;
    if (role !== 'admin' && !roles.includes(role)) {
      return new Rejection(
        403,
        'forbidden',
        `The ${role} role may not do this. Use a token of: ${['admin', ...roles].join(', ')}.`,
      );
    }
    const extra = validate(callerHeaders, sent, 'header');
    if (extra instanceof Rejection) return extra;
    const tenant = extra[headers.tenant] ?? holder.tenant;
    if (tenant !== holder.tenant && role !== 'admin')
      return new Rejection(403, 'forbidden', 'The token belongs to another tenant.');
    const author = { id, kind: authorKind(role, roles), onBehalfOf: runner ? undefined : extra[headers.onBehalfOf] };
    const everyTenant = role === 'admin' && extra[headers.tenant] === undefined;
    return { tenant, everyTenant, author, runner, session, idempotencyKey: extra[headers.idempotencyKey] };
  }

  private identify(secret: string, tokenId: string | undefined): Answer<Holder> | undefined {
    const runner = secret.startsWith('rlr_') ? this.runnerTokens.find(secret) : undefined;
    const id = runner?.issuer ?? tokenId;
    const grant = id !== undefined ? this.ledger.tokens.get(id) : this.ledger.tokens.find(secret);
    if (!grant) return undefined;
    if (grant.revokedAt !== null) return revokedToken;
    // A run may outlast the token that started it, and its output must not be lost for that.
    if (runner) return { role: 'runner', id: grant.id, tenant: runner.tenant, runner };
    return grant.expiresAt !== null && grant.expiresAt <= this.ledger.clock() ? expiredToken : grant;
  }
}

/** An admin acts as whatever the route is for. */
function authorKind(role: Role, routeRoles: readonly Role[]): Author['kind'] {
  if (role === 'runner' || role === 'controller') return role;
  return routeRoles.includes('controller') && !routeRoles.includes('operator') ? 'controller' : 'person';
}
