import { Module, type DynamicModule } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { CqrsModule } from '@nestjs/cqrs';
import { Ledger, RunnerTokens } from '@runledger/ledger';
import { Pool } from 'pg';
import type { Logger } from 'pino';
import { auditProviders } from './features/audit/index.js';
import { consoleProviders } from './features/console/index.js';
import { historyProviders } from './features/history.js';
import { importProviders } from './features/imports.js';
import { metricProviders } from './features/metrics.js';
import { readModelProviders } from './features/read-models.js';
import { transcriptProviders } from './features/transcripts.js';
import { webhookProviders } from './features/webhooks.js';
import { runHandlers } from './features/runs.js';
import { serviceHandlers } from './features/service.js';
import { taskHandlers } from './features/tasks.js';
import { tokenHandlers } from './features/tokens.js';
import { Admission } from './http/admission.js';
import { Authenticator } from './http/authenticator.js';
import { Backlog } from './http/backlog.js';
import { ProblemFilter } from './http/problems.js';
import { Router } from './http/router.js';
import { Sessions } from './http/sessions.js';
import { Waits } from './http/waits.js';
import { DATA_DIR, LOGGER } from './injection.js';

/** What `serve` opens before Nest starts, and closes after it has stopped. */
export interface Resources {
  ledger: Ledger;
  pool: Pool;
  runnerTokens: RunnerTokens;
  sessions: Sessions;
  logger: Logger;
  dataDir: string;
}

@Module({
  imports: [CqrsModule.forRoot()],
  providers: [
    Router,
    Authenticator,
    Waits,
    Admission,
    Backlog,
    { provide: APP_FILTER, useClass: ProblemFilter },
    ...serviceHandlers,
    ...tokenHandlers,
    ...taskHandlers,
    ...runHandlers,
    ...historyProviders,
    ...readModelProviders,
    ...webhookProviders,
    ...transcriptProviders,
    ...auditProviders,
    ...importProviders,
    ...consoleProviders,
    ...metricProviders,
  ],
})
export class AppModule {
  static using({ ledger, pool, runnerTokens, sessions, logger, dataDir }: Resources): DynamicModule {
    return {
      module: AppModule,
      providers: [
        { provide: Ledger, useValue: ledger },
        { provide: Pool, useValue: pool },
        { provide: RunnerTokens, useValue: runnerTokens },
        { provide: Sessions, useValue: sessions },
        { provide: LOGGER, useValue: logger },
        { provide: DATA_DIR, useValue: dataDir },
      ],
    };
  }
}
