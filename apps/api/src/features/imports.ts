import { findHoldings, importRecords, listMirrors } from '@runledger/paperclip';
import { Handles, LedgerHandler, type Call, type Reply } from '../http/call.js';

@Handles('listMirrors')
class ListMirrors extends LedgerHandler {
  execute({ caller, query }: Call<'listMirrors'>): Reply<'listMirrors'> {
    return listMirrors(this.ledger.log, caller.tenant, query.cursor);
  }
}

@Handles('findHoldings')
class FindHoldings extends LedgerHandler {
  execute({ caller, body }: Call<'findHoldings'>): Reply<'findHoldings'> {
    return findHoldings(this.ledger.log, caller.tenant, body.tasks);
  }
}

@Handles('importRecords')
class ImportRecords extends LedgerHandler {
  execute({ caller, body }: Call<'importRecords'>): Reply<'importRecords'> {
    return importRecords(this.ledger, caller, body);
  }
}

export const importProviders = [ListMirrors, FindHoldings, ImportRecords];
