import { isDecision, type Entry } from '@runledger/domain';
import { entriesOf } from '@runledger/history';
import { invariants, watchTask, type Finding } from '@runledger/invariants';
import { parseTaskStream, textAt } from '@runledger/ledger';
import type { ChainedRecord } from '@runledger/log';
import { policySchema, type Author, type Policy, type StopBasis, type Verification } from '@runledger/protocol';
import type { Chunks } from '../bundle/read-lines.js';
import { rulesStream, sealStream } from '../seal/records.js';
import { verifyBundle, type Observer, type VerifyOptions } from '../verify/verifier.js';
import { actOfEntry, actOfRecord, textOf, type Act, type Kind } from './acts.js';

interface Place {
  at: string;
  tenant: string | null;
  taskId: string | null;
}

export interface AuditEvent extends Place {
  kind: Kind;
  revision: number;
  runId: string | null;
  outcome: string;
  /** The name is known only from a whole log with content. */
  author: Author & { name: string | null };
  rules: string | null;
  reason: string | null;
  evidence: number[];
  /** The run that then started, and what showed that the one before it had stopped. */
  nextRunId: string | null;
  stopBasis: StopBasis | null;
  note: string | null;
}

/** From the first time up to, but not including, the second, in UTC. */
export interface Period {
  from?: string;
  to?: string;
}

export interface AuditReport {
  ok: boolean;
  from: string | null;
  to: string | null;
  events: AuditEvent[];
  invariants: { checked: string[]; violations: (Place & Finding)[] };
  verification: Verification;
}

/** Verifies a bundle, and lists what people and the ledger did in a period. It keeps that list in memory. */
export async function auditBundle(chunks: Chunks, period: Period, options: VerifyOptions = {}): Promise<AuditReport> {
  const audit = new Audit(period);
  const verification = await verifyBundle(chunks, { ...options, observer: audit });
  const { violations } = audit;
  return {
    ok: verification.ok && violations.length === 0,
    from: period.from ?? null,
    to: period.to ?? null,
    events: audit.events.sort((a, b) => Number(a.at > b.at) - Number(a.at < b.at)),
    invariants: { checked: Object.keys(invariants), violations },
    verification,
  };
}

interface Watched {
  taskId: string;
  see: (entry: Entry) => Finding[];
  /** Undefined for one outside the period, which still accounts for the next run. */
  awaitingRun: (AuditEvent | undefined)[];
  hasFailed: boolean;
}

class Audit implements Observer {
  readonly events: AuditEvent[] = [];
  readonly violations: AuditReport['invariants']['violations'] = [];
  private readonly tasks = new Map<string, Watched>();
  private readonly names = new Map<string, string | null>();
  private readonly activations: { at: string; id: string; policy: Policy }[] = [];

  constructor(private readonly period: Period) {}

  add(record: ChainedRecord): void {
    const { stream, revision, type, recordedAt: at } = record.header;
    const taskId = revision === 1 ? parseTaskStream(stream)?.taskId : undefined;
    if (taskId !== undefined) {
      const see = watchTask((rules) => this.activations.find(({ id }) => id === rules)?.policy);
      this.tasks.set(stream, { taskId, see, awaitingRun: [], hasFailed: false });
    }
    if (!record.data || stream === sealStream) return;
    const id = textAt(record.data, 'id') ?? '';
    if (stream === 'tokens' && type === 'token.issued') this.names.set(id, textOf(record, 'name'));
    if (stream === rulesStream) this.activations.push({ at, id, policy: policySchema.parse(record.data.policy) });

    const task = this.tasks.get(stream);
    const act = actOfRecord(record);
    if (act) this.list(record, task, act);
    else if (task) for (const entry of entriesOf([record])) this.addEntry(record, task, entry);
  }

  finish(stream: string): void {
    this.tasks.delete(stream);
  }

  private addEntry(record: ChainedRecord, task: Watched, entry: Entry): void {
    const { recordedAt: at, tenant, revision, origin } = record.header;
    let findings: Finding[];
    try {
      findings = task.see(entry);
      if (!origin) this.follow(record, task, entry);
    } catch {
      findings = [{ invariant: 'record_readable', revision, detail: 'The record is not one that the ledger writes.' }];
    }
    if (this.isInPeriod(at))
      this.violations.push(...findings.map((found) => ({ at, tenant, taskId: task.taskId, ...found })));
  }

  private follow(record: ChainedRecord, task: Watched, entry: Entry): void {
    const act = actOfEntry(entry);
    const event = act && this.list(record, task, act);
    if (act?.leadsToRun) task.awaitingRun.push(event);
    if (entry.type === 'run.ended') task.hasFailed = entry.data.state !== 'succeeded';
    if (entry.type !== 'run.started' || !isDecision(entry)) return;

    const { stopBasis, reason, evidence, basis } = entry.data;
    if (task.awaitingRun.length === 0 && task.hasFailed) {
      const started = { outcome: 'started', author: basis.command.author, reason, evidence, rules: basis.rules };
      task.awaitingRun.push(this.list(record, task, { kind: 'follow_up', ...started }));
    }
    for (const cause of task.awaitingRun.splice(0))
      if (cause) Object.assign(cause, { nextRunId: entry.runId, stopBasis });
  }

  private list(record: ChainedRecord, task: Watched | undefined, act: Act): AuditEvent | undefined {
    const { recordedAt: at, tenant, revision } = record.header;
    if (!this.isInPeriod(at)) return undefined;
    const author = act.author ?? record.header.author;
    const event = {
      ...{ at, kind: act.kind, tenant, taskId: task?.taskId ?? null, revision, runId: act.runId ?? null },
      outcome: act.outcome,
      author: { ...author, name: this.names.get(author.id) ?? null },
      rules: act.rules ?? this.activations.findLast((activation) => activation.at <= at)?.id ?? null,
      ...{ reason: act.reason ?? null, evidence: act.evidence ?? [], nextRunId: null, stopBasis: null },
      note: textOf(record, 'reason'),
    };
    this.events.push(event);
    return event;
  }

  private isInPeriod(at: string): boolean {
    const { from, to } = this.period;
    return (from === undefined || at >= from) && (to === undefined || at < to);
  }
}
