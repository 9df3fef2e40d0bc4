import { join } from 'node:path';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy, type Provider } from '@nestjs/common';
import { Eraser, newPrivateKey, sealKeyFile, Seals } from '@runledger/audit';
import { Ledger } from '@runledger/ledger';
import { SetupError } from '@runledger/postgres';
import { Pool } from 'pg';
import type { Logger } from 'pino';
import { secretFile } from '../../boot/credentials.js';
import { DATA_DIR, LOGGER } from '../../injection.js';
import { bundleHandlers } from './bundles.js';
import { Erase } from './erase.js';
import { LongReads } from './long-reads.js';
import { sealHandlers } from './seals.js';

function setting(name: string, wanted: string, isValid: (value: number) => boolean): number | undefined {
  const text = process.env[name];
  if (!text) return undefined;
  if (/^\d+(\.\d+)?$/.test(text) && isValid(Number(text))) return Number(text);
  throw new SetupError(`${name} must be ${wanted}.`);
}

@Injectable()
class AuditJobs implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly retentionDays = setting(
    'RUNLEDGER_OUTPUT_RETENTION_DAYS',
    'a number of days above 0, or unset to keep output for ever',
    (days) => days > 0 && days <= 36_500,
  );
  private readonly stop = new AbortController();
  private running: Promise<unknown> | undefined;

  constructor(
    private readonly seals: Seals,
    private readonly eraser: Eraser,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    const job = (name: string) => ({
      signal: this.stop.signal,
      onError: (error: unknown): void => this.logger.warn({ cause: String(error) }, `${name} starts over`),
    });
    this.running = Promise.all([
      this.seals.run({ ...job('sealing'), warn: (message) => this.logger.error(message) }),
      this.eraser.run(job('erasure'), this.retentionDays),
    ]);
  }

  async onModuleDestroy(): Promise<void> {
    this.stop.abort();
    await this.running;
  }
}

async function openSeals(ledger: Ledger, pool: Pool, dataDir: string): Promise<Seals> {
  const intervalMs = setting(
    'RUNLEDGER_SEAL_INTERVAL_MS',
    'from 0, which is off, to 86400000',
    (ms) => ms <= 86_400_000,
  );
  await secretFile(join(dataDir, sealKeyFile), newPrivateKey);
  return Seals.open(ledger, pool, dataDir, intervalMs);
}

export const auditProviders: Provider[] = [
  { provide: Seals, inject: [Ledger, Pool, DATA_DIR], useFactory: openSeals },
  {
    provide: Eraser,
    inject: [Ledger, Pool],
    useFactory: (ledger: Ledger, pool: Pool): Promise<Eraser> => Eraser.open(ledger, pool),
  },
  AuditJobs,
  LongReads,
  Erase,
  ...sealHandlers,
  ...bundleHandlers,
];
