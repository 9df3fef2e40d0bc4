import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Ledger } from '@runledger/ledger';
import { deliverWebhooks, Webhooks } from '@runledger/webhooks';
import { Pool } from 'pg';
import type { Logger } from 'pino';
import { Handles, type Call, type Reply } from '../http/call.js';
import { LOGGER } from '../injection.js';

@Handles('createWebhook')
class CreateWebhook {
  constructor(private readonly webhooks: Webhooks) {}

  execute({ caller, body }: Call<'createWebhook'>): Reply<'createWebhook'> {
    return this.webhooks.add(caller.author, { ...body, tenant: body.tenant ?? caller.tenant });
  }
}

@Handles('listWebhooks')
class ListWebhooks {
  constructor(private readonly webhooks: Webhooks) {}

  async execute(): Reply<'listWebhooks'> {
    return { items: await this.webhooks.list() };
  }
}

@Handles('removeWebhook')
class RemoveWebhook {
  constructor(private readonly webhooks: Webhooks) {}

  execute({ caller, params }: Call<'removeWebhook'>): Reply<'removeWebhook'> {
    return this.webhooks.remove(caller.author, params.webhook);
  }
}

@Injectable()
class DeliveryJob implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stop = new AbortController();
  private running: Promise<void> | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly pool: Pool,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    const onError = (error: unknown): void =>
      this.logger.warn({ cause: String(error) }, 'webhook delivery starts over');
    this.running = deliverWebhooks(this.ledger.log, this.pool, { signal: this.stop.signal, onError });
  }

  async onModuleDestroy(): Promise<void> {
    this.stop.abort();
    await this.running;
  }
}

export const webhookProviders = [
  {
    provide: Webhooks,
    inject: [Ledger, Pool],
    useFactory: (ledger: Ledger, pool: Pool): Promise<Webhooks> => Webhooks.open(ledger, pool),
  },
  CreateWebhook,
  ListWebhooks,
  RemoveWebhook,
  DeliveryJob,
];
