import {
  appendEvents,
  heartbeat,
  Ledger,
  listRunEvents,
  Rejection,
  reportFacts,
  RunnerTokens,
  startRun,
} from '@runledger/ledger';
import { Handles, LedgerHandler, type Call, type Reply } from '../http/call.js';

@Handles('startRun')
class StartRun {
  constructor(
    private readonly ledger: Ledger,
    private readonly runnerTokens: RunnerTokens,
  ) {}

  async execute({ caller, params, body }: Call<'startRun'>): Reply<'startRun'> {
    const started = await startRun(this.ledger, caller, params.task, body);
    if (started instanceof Rejection) return started;
    const { id: runId, attempt } = started.run;
    const grant = { tenant: caller.tenant, taskId: params.task, runId, attempt, issuer: caller.author.id };
    return { ...started, runnerToken: this.runnerTokens.issue(grant) };
  }
}

@Handles('heartbeat')
class Heartbeat extends LedgerHandler {
  execute({ caller, params, body, signal }: Call<'heartbeat'>): Reply<'heartbeat'> {
    return heartbeat(this.ledger, caller, params.run, body, signal(body.waitMs));
  }
}

@Handles('appendEvents')
class AppendEvents extends LedgerHandler {
  execute({ caller, params, body }: Call<'appendEvents'>): Reply<'appendEvents'> {
    return appendEvents(this.ledger, caller, params.run, body);
  }
}

@Handles('reportFacts')
class ReportFacts extends LedgerHandler {
  execute({ caller, params, body }: Call<'reportFacts'>): Reply<'reportFacts'> {
    return reportFacts(this.ledger, caller, params.run, body);
  }
}

@Handles('listRunEvents')
class ListRunEvents extends LedgerHandler {
  execute({ caller, params, query }: Call<'listRunEvents'>): Reply<'listRunEvents'> {
    return listRunEvents(this.ledger, caller.tenant, params.run, query);
  }
}

export const runHandlers = [StartRun, Heartbeat, AppendEvents, ReportFacts, ListRunEvents];
