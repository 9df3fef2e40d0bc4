import {
  bareContext,
  decide,
  evolve,
  isDecision,
  needsContext,
  obstacle,
  revisionsOf,
  type Command,
  type Context,
  type Entry,
  type Outcome,
  type Rules,
  type TaskState,
  type Time,
} from '@runledger/domain';
import { chainRecord, type ChainedRecord, type Data, type Header } from '@runledger/log';
import { maskerVersion, type Author } from '@runledger/protocol';
import { extractorVersion } from '../ingest/observe.js';
import { refusedBy, type Answer } from '../rejection.js';
import { revisionOf, type Snapshot } from './snapshot.js';
import { addToSpans, lastRunSeq, type Source, type Span } from './spans.js';

/** What the record of a command holds besides its `data`. */
export interface Carried {
  /** A runner's own event type. */
  type?: string;
  source?: Source;
  /** Masked, canonical JSON. */
  content?: string;
  origin?: Header['origin'];
}

export type ContextSource = (task: TaskState, base: Context, command: Command) => Promise<Context>;

/** The records of one append to one task, built on a snapshot. Nobody else sees them until they are committed. */
export class Transaction {
  records: ChainedRecord[] = [];
  task: TaskState;
  spans: Span | null;
  /** A refusal usually commits nothing. A refused Retry and a refused dispatch are on the record. */
  refusalIsRecorded = false;

  constructor(
    readonly base: Snapshot,
    readonly rules: Rules,
    readonly now: Time,
    private readonly logId: string,
    private readonly readContext: ContextSource,
  ) {
    this.task = base.task;
    this.spans = base.spans;
  }

  get revision(): number {
    return revisionOf(this.base) + this.records.length;
  }

  async submit(command: Command, carried: Carried = {}): Promise<Answer<Outcome>> {
    const bare = bareContext(this.now, this.revision);
    const context = needsContext(this.task, command) ? await this.readContext(this.task, bare, command) : bare;
    const outcome = decide(this.rules, this.task, context, command);
    const { refusal, proposals } = outcome;
    const rejection =
      refusal &&
      refusedBy(refusal.reason, {
        ...obstacle(this.task, context, refusal.reason),
        evidence: revisionsOf(refusal.evidence),
      });

    if (rejection && proposals.length > 0 && this.records.length > 0) {
      // What came before it in the request is refused with it, so the refusal is recorded as if it had come alone.
      this.rollBack();
      await this.submit(command, carried);
      return rejection;
    }
    for (const { entry } of proposals) this.addEntry(entry, isDecision(entry) ? {} : carried);
    this.task = outcome.task;
    this.refusalIsRecorded = rejection !== undefined && proposals.length > 0;
    return rejection ?? outcome;
  }

  /** Plain output skips the rules. It must join the newest span. */
  addOutput(
    author: Author,
    runId: string,
    type: string,
    source: Source,
    content: string,
    origin?: Header['origin'],
  ): void {
    this.add(type, author, runId, null, { source, content, origin });
  }

  /** An imported record is folded in with no decision: another system has made those. */
  addImported(entry: Entry, carried: Carried): void {
    this.addEntry(entry, carried);
    this.task = evolve(this.task, entry);
  }

  /** An erasure changes no answer, so it skips the rules. */
  addErasure(author: Author, data: Data, content: string): void {
    this.add('content.erased', author, undefined, data, { content });
  }

  /** The stream as it will stand once the records are committed. */
  result(): Snapshot {
    const last = this.records.at(-1);
    const head = last ? { revision: this.revision, hash: last.hash, recordedAt: this.now } : this.base.head;
    return { tenant: this.base.tenant, stream: this.base.stream, head, task: this.task, spans: this.spans };
  }

  private rollBack(): void {
    this.records = [];
    this.task = this.base.task;
    this.spans = this.base.spans;
  }

  private addEntry(entry: Entry, carried: Carried): void {
    this.add(
      carried.type ?? entry.type,
      entry.author,
      'runId' in entry ? entry.runId : undefined,
      { ...entry.data },
      carried,
    );
  }

  private add(
    type: string,
    author: Author,
    runId: string | undefined,
    data: Data | null,
    { source, content, origin }: Carried,
  ): void {
    const header = {
      author,
      extractor: extractorVersion,
      masker: maskerVersion,
      origin,
      recordedAt: this.now,
      revision: this.revision + 1,
      run: runId === undefined ? undefined : { id: runId, seq: lastRunSeq(this.spans, runId) + 1 },
      source,
      stream: this.base.stream,
      tenant: this.base.tenant,
      type,
    };
    const previous = (this.records.at(-1) ?? this.base.head)?.hash ?? this.logId;
    this.records.push(chainRecord(previous, header, data, content ?? null));
    this.spans = addToSpans(this.spans, header);
  }
}
