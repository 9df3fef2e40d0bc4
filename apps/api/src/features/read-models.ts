import { Inject, Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Ledger, Rejection } from '@runledger/ledger';
import { listTasks, listWork, projections, ReadModels, stuckCauses, sumUsage } from '@runledger/projections';
import { Transcripts } from '@runledger/transcript';
import { Pool } from 'pg';
import type { Logger } from 'pino';
import { Handles, type Call, type Reply } from '../http/call.js';
import { LOGGER } from '../injection.js';

@Injectable()
class RunningReadModels extends ReadModels implements OnModuleInit, OnModuleDestroy {
  constructor(
    pool: Pool,
    ledger: Ledger,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
    super(pool, ledger, projections);
  }

  onModuleInit(): void {
    this.start((err) => this.logger.warn({ err }, 'the read models were interrupted, and will go on'));
  }

  onModuleDestroy(): Promise<void> {
    return this.close();
  }
}

@Injectable()
class ViewHandler {
  constructor(protected readonly views: ReadModels) {}
}

@Handles('listTasks')
class ListTasks extends ViewHandler {
  execute({ caller, query }: Call<'listTasks'>): Reply<'listTasks'> {
    return listTasks(this.views, caller.tenant, query);
  }
}

@Handles('stuckCauses')
class StuckCauses extends ViewHandler {
  execute({ caller }: Call<'stuckCauses'>): Reply<'stuckCauses'> {
    return stuckCauses(this.views, caller.tenant);
  }
}

@Handles('listWork')
class ListWork extends ViewHandler {
  execute({ caller, query, signal }: Call<'listWork'>): Reply<'listWork'> {
    return listWork(this.views, caller.tenant, query, signal(query.waitMs));
  }
}

@Handles('usage')
class SumUsage extends ViewHandler {
  execute({ caller, query }: Call<'usage'>): Reply<'usage'> {
    return sumUsage(this.views, caller.tenant, query);
  }
}

@Handles('listReadModels')
class ListReadModels extends ViewHandler {
  execute(): Reply<'listReadModels'> {
    return this.views.status();
  }
}

const rebuildable = [...projections.map(({ name }) => name), 'transcript'];

@Handles('rebuild')
class Rebuild {
  constructor(
    private readonly views: ReadModels,
    private readonly transcripts: Transcripts,
  ) {}

  async execute({ body: { projection } }: Call<'rebuild'>): Reply<'rebuild'> {
    if (projection !== undefined && !rebuildable.includes(projection)) {
      const detail = `There is no such projection. Choose from ${rebuildable.join(', ')}.`;
      return new Rejection(404, 'projection_not_found', detail);
    }
    if (projection === undefined || projection === 'transcript') this.transcripts.drop();
    return projection === 'transcript' ? this.views.status() : this.views.rebuild(projection);
  }
}

@Handles('reprojectTask')
class ReprojectTask extends ViewHandler {
  async execute({ caller, params }: Call<'reprojectTask'>): Reply<'reprojectTask'> {
    const parked = await this.views.replay({ tenant: caller.tenant, taskId: params.task });
    return parked instanceof Rejection ? parked : { parked };
  }
}

export const readModelProviders = [
  { provide: ReadModels, useClass: RunningReadModels },
  ListTasks,
  StuckCauses,
  ListWork,
  SumUsage,
  ListReadModels,
  Rebuild,
  ReprojectTask,
];
