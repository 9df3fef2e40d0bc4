import { Injectable } from '@nestjs/common';
import { Rejection } from '@runledger/ledger';
import { spentLink } from '../../http/authenticator.js';
import { Handles, LedgerHandler, type Call, type Reply } from '../../http/call.js';
import { isA, Sessions } from '../../http/sessions.js';
import { Site } from './site.js';

const noRenewal = new Rejection(403, 'forbidden', 'A session cannot renew itself. Use the token that it came from.');

@Injectable()
class SessionHandler {
  constructor(protected readonly sessions: Sessions) {}
}

@Handles('createSignInLink')
class CreateSignInLink extends SessionHandler {
  async execute({ caller }: Call<'createSignInLink'>): Reply<'createSignInLink'> {
    return caller.session === undefined ? this.sessions.link(caller.author.id) : noRenewal;
  }
}

@Handles('createSession')
class CreateSession extends SessionHandler {
  async execute({ caller: { session, author } }: Call<'createSession'>): Reply<'createSession'> {
    if (session !== undefined) {
      if (!isA('link', session)) return noRenewal;
      if (!(await this.sessions.end(session))) return spentLink;
    }
    return this.sessions.issue('session', author.id);
  }
}

@Handles('getSession')
class GetSession extends LedgerHandler {
  async execute({ caller }: Call<'getSession'>): Reply<'getSession'> {
    const token = await this.ledger.tokens.describe(caller.author.id);
    if (token instanceof Rejection) return token;
    const { id, name, role, tenant } = token;
    return { id, name, role, tenant };
  }
}

@Handles('endSession')
class EndSession extends SessionHandler {
  async execute({ caller: { session } }: Call<'endSession'>): Reply<'endSession'> {
    return { ended: session !== undefined && (await this.sessions.end(session)) };
  }
}

export const consoleProviders = [CreateSignInLink, CreateSession, GetSession, EndSession, Site];
