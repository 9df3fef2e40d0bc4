import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import { Seals } from '@runledger/audit';
import { Rejection } from '@runledger/ledger';
import { ReadModels, stuckTotals } from '@runledger/projections';
import { routes } from '@runledger/protocol';
import type { FastifyInstance } from 'fastify';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { Admission, memoryBudgetBytes } from '../http/admission.js';
import { Backlog } from '../http/backlog.js';
import { Handles, type Reply } from '../http/call.js';

/** A runner chooses its failure codes, and must not be able to make series without end. */
const maxCauses = 50;

const appendPaths: ReadonlySet<string> = new Set([routes.appendEvents.path, routes.reportFacts.path]);

/** What this process has done and holds. */
@Injectable()
class ProcessMetrics implements OnModuleInit {
  readonly registry = new Registry();

  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly admission: Admission,
    private readonly backlog: Backlog,
  ) {}

  onModuleInit(): void {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    this.gauge(
      'memory_budget_bytes',
      'The bound on requests under way, and on unsent answers.',
      () => memoryBudgetBytes,
    );
    this.gauge('admitted_bytes', 'The weight of the requests under way.', () => this.admission.usedBytes);
    this.gauge('unsent_bytes', 'Answers that their readers have yet to take.', () => this.backlog.unsentBytes);
    this.countResponses();
  }

  private gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({
      name: `runledger_${name}`,
      help,
      registers: [this.registry],
      collect: () => gauge.set(read()),
    });
  }

  private countResponses(): void {
    const registers = [this.registry];
    const appends = new Histogram({
      name: 'runledger_append_duration_seconds',
      help: 'From the arrival of events or facts to their acknowledgement.',
      buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
      registers,
    });
    const responses = new Counter({
      name: 'runledger_responses_total',
      help: 'Answers, by the pattern of their route.',
      labelNames: ['method', 'route', 'status'],
      registers,
    });
    this.host.httpAdapter.getInstance<FastifyInstance>().addHook('onResponse', (request, reply, done) => {
      const {
        method,
        routeOptions: { url: route = 'unknown' },
      } = request;
      responses.inc({ method, route, status: reply.statusCode });
      if (reply.statusCode === 200 && method === 'POST' && appendPaths.has(route))
        appends.observe(reply.elapsedTime / 1000);
      done();
    });
  }
}

@Handles('metrics')
class Metrics {
  constructor(
    private readonly process: ProcessMetrics,
    private readonly views: ReadModels,
    private readonly seals: Seals,
  ) {}

  async execute(): Reply<'metrics'> {
    return Registry.merge([this.process.registry, await this.ofLog()]).metrics();
  }

  /** These are the same from every process. They are read for each scrape, so a cause that is gone leaves no series. */
  private async ofLog(): Promise<Registry> {
    const [{ items }, stuck, sealing] = await Promise.all([
      this.views.status(),
      stuckTotals(this.views),
      this.seals.status(),
    ]);
    const registry = new Registry();
    const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
      new Gauge({ name: `runledger_${name}`, help, labelNames, registers: [registry] });

    const lag = gauge('projection_lag_seconds', 'The age of the oldest record that a read model lacks.', 'projection');
    const parked = gauge('parked_tasks', 'Tasks that a read model could not project.', 'projection');
    for (const { name: projection, lagMs, parkedCount } of items) {
      lag.set({ projection }, lagMs / 1000);
      parked.set({ projection }, parkedCount);
    }
    const stuckTasks = gauge('stuck_tasks', 'Stuck tasks of all tenants, by cause.', 'reason');
    const causes = stuck instanceof Rejection ? [] : stuck.toSorted((a, b) => b.tasks - a.tasks);
    causes.forEach(({ reason, tasks }, rank) => stuckTasks.inc({ reason: rank < maxCauses ? reason : 'other' }, tasks));

    const { latest, unsealedSince, halted, refused } = sealing;
    const unsealedMs = unsealedSince === null ? 0 : Math.max(0, Date.now() - Date.parse(unsealedSince));
    if (latest) gauge('last_seal_age_seconds', 'It grows while the log is idle, too.').set(latest.ageMs / 1000);
    gauge('unsealed_age_seconds', 'The age of the oldest record that waits for a seal.').set(unsealedMs / 1000);
    gauge('sealing_halted', '1 if sealing has stopped.').set(halted === null ? 0 : 1);
    gauge('seal_refused_streams', 'Streams that no longer extend their sealed head.').set(refused);
    return registry;
  }
}

export const metricProviders = [ProcessMetrics, Metrics];
