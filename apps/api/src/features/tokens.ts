import { Handles, LedgerHandler, type Call, type Reply } from '../http/call.js';

@Handles('createToken')
class CreateToken extends LedgerHandler {
  execute({ caller, body }: Call<'createToken'>): Reply<'createToken'> {
    return this.ledger.tokens.issue(caller.author, { ...body, tenant: body.tenant ?? caller.tenant });
  }
}

@Handles('listTokens')
class ListTokens extends LedgerHandler {
  async execute(): Reply<'listTokens'> {
    return { items: await this.ledger.tokens.list() };
  }
}

@Handles('revokeToken')
class RevokeToken extends LedgerHandler {
  execute({ caller, params }: Call<'revokeToken'>): Reply<'revokeToken'> {
    return this.ledger.tokens.revoke(caller.author, params.token);
  }
}

export const tokenHandlers = [CreateToken, ListTokens, RevokeToken];
