import { activateRules, diffRules, explainTask, listRules, readCase, replayTasks } from '@runledger/history';
import { Handles, LedgerHandler, type Call, type Reply } from '../http/call.js';

@Handles('explainTask')
class ExplainTask extends LedgerHandler {
  execute({ caller, params, body }: Call<'explainTask'>): Reply<'explainTask'> {
    return explainTask(this.ledger, caller.tenant, params.task, body);
  }
}

@Handles('getCase')
class GetCase extends LedgerHandler {
  execute({ caller, params, query }: Call<'getCase'>): Reply<'getCase'> {
    return readCase(this.ledger, caller.tenant, params.task, query.at);
  }
}

@Handles('replay')
class Replay extends LedgerHandler {
  execute({ caller, query }: Call<'replay'>): Reply<'replay'> {
    return replayTasks(this.ledger, caller, query);
  }
}

@Handles('diffRules')
class DiffRules extends LedgerHandler {
  execute({ caller, body }: Call<'diffRules'>): Reply<'diffRules'> {
    return diffRules(this.ledger, caller, body);
  }
}

@Handles('activateRules')
class ActivateRules extends LedgerHandler {
  execute({ caller, body }: Call<'activateRules'>): Reply<'activateRules'> {
    return activateRules(this.ledger, caller, body);
  }
}

@Handles('listRules')
class ListRules extends LedgerHandler {
  execute(): Reply<'listRules'> {
    return listRules(this.ledger);
  }
}

export const historyProviders = [ExplainTask, GetCase, Replay, DiffRules, ActivateRules, ListRules];
