import { engineVersion } from '@runledger/domain';
import { openTail } from '@runledger/ledger';
import { Handles, LedgerHandler, type Call, type Reply } from '../http/call.js';
import { openApiDocument } from '../http/openapi.js';

@Handles('health')
class Health {
  execute(): Reply<'health'> {
    return Promise.resolve({ status: 'ok' });
  }
}

@Handles('ready')
class Ready extends LedgerHandler {
  async execute(): Reply<'ready'> {
    await this.ledger.log.lastPosition();
    return { status: 'ok' };
  }
}

@Handles('openApi')
class OpenApi {
  private document: Record<string, unknown> | undefined;

  execute(): Reply<'openApi'> {
    return Promise.resolve((this.document ??= openApiDocument()));
  }
}

@Handles('getRules')
class GetRules extends LedgerHandler {
  execute(): Reply<'getRules'> {
    const { id, activatedAt, policy } = this.ledger.rules.current;
    return Promise.resolve({ id, engine: engineVersion, activatedAt, policy });
  }
}

@Handles('tail')
class Tail extends LedgerHandler {
  execute({ caller, query, lastEventId, signal }: Call<'tail'>): Reply<'tail'> {
    return openTail(this.ledger, caller.tenant, { ...query, after: lastEventId ?? query.after }, signal());
  }
}

export const serviceHandlers = [Health, Ready, OpenApi, GetRules, Tail];
