import { MisfiledRecordError, startPosition, type Log, type StoredRecord } from '@runledger/log';
import { MissingContent } from '../erase/missing-content.js';
import { headOf, isOutage, logPages, streamPages } from '../paging.js';
import { sealSchema, sealStream } from '../seal/records.js';
import type { Cut } from '../seal/seal-index.js';
import { sealRecords } from '../seal/sealed-tree.js';
import type { Seals } from '../seal/seals.js';
import { bundleVersion, noticeLine, recordLine, type Secrets } from './lines.js';

export interface ExportOptions {
  content: boolean;
  signal: AbortSignal;
  secrets?: Secrets;
}

/** The whole log in commit order, as it stood at a fresh seal. Each piece is some whole lines. */
export async function* exportLog(seals: Seals, { content, signal, secrets }: ExportOptions): AsyncGenerator<string> {
  const { log, clock } = seals.store;
  const lastSigned = await seals.keys.lastSigned();
  const cut = (await seals.sealNow(signal)) ?? {
    seals: (await headOf(log, sealStream))?.revision ?? 0,
    position: await log.lastPosition(),
  };
  const scope = { log: log.id, tenant: null, task: null, content };
  yield noticeLine({ bundle: { version: bundleVersion, ...scope, exportedAt: clock(), seals: cut.seals, lastSigned } });
  if (secrets) yield noticeLine({ secrets });
  yield* withEnding(signal, new LogExport(log, cut, content));
}

/** Closes a bundle with its count of records, or else with what kept the log from being read. */
export async function* withEnding(
  signal: AbortSignal,
  body: { records: number; pieces(): AsyncGenerator<string> },
): AsyncGenerator<string> {
  try {
    for await (const piece of body.pieces()) {
      if (signal.aborted) return;
      yield piece;
    }
    yield noticeLine({ end: { records: body.records } });
  } catch (error) {
    if (isOutage(error)) throw error;
    const { stream = null, revision = null } = error instanceof MisfiledRecordError ? error : {};
    yield noticeLine({ damaged: { stream, revision } });
  }
}

class LogExport {
  records = 0;
  private text = '';
  private readonly seals: AsyncGenerator<StoredRecord>;
  /** The next seal, and the hashes that it names and that have not gone out yet. */
  private due: { seal: StoredRecord; awaited: Set<string> } | undefined;
  private readonly unexplained = new Map<string, { missing: MissingContent; revision: number }>();

  constructor(
    private readonly log: Log,
    private readonly cut: Cut,
    private readonly withContent: boolean,
  ) {
    this.seals = sealRecords(log, 0, cut.seals);
  }

  async *pieces(): AsyncGenerator<string> {
    await this.nextSeal();
    for await (const page of logPages(this.log, startPosition)) {
      const records = page.records.filter(({ position }) => position <= this.cut.position);
      const heads = new Map<string, number>();
      for (const record of records) {
        if (record.header.stream !== sealStream) {
          this.add(record);
          heads.set(record.header.stream, record.header.revision);
        }
        while (this.isSealDueAfter(record)) await this.nextSeal();
      }
      yield this.take() + noticeLine({ finished: await this.finished(heads) });
      if (page.position >= this.cut.position) break;
    }
    while (this.due) yield await this.nextSeal().then(() => this.take());
    yield* this.lateErasures();
  }

  private add(record: StoredRecord): void {
    this.records++;
    this.text += recordLine(record, this.withContent);
    if (!this.withContent) return;
    const { stream, revision } = record.header;
    const known = this.unexplained.get(stream);
    if (!known && !MissingContent.matters(record)) return;
    const missing = known?.missing ?? new MissingContent();
    missing.add(record);
    if (missing.first === undefined) this.unexplained.delete(stream);
    else this.unexplained.set(stream, { missing, revision });
  }

  private take(): string {
    const { text } = this;
    this.text = '';
    return text;
  }

  /** A seal goes out as soon as its records have, however late it was made, so a verifier need not keep their hashes. */
  private isSealDueAfter({ hash, position }: StoredRecord): boolean {
    if (!this.due) return false;
    const { awaited, seal } = this.due;
    return (awaited.delete(hash) && awaited.size === 0) || seal.position <= position;
  }

  private async nextSeal(): Promise<void> {
    if (this.due) this.add(this.due.seal);
    const next = await this.seals.next();
    const leaves = next.done ? [] : (sealSchema.safeParse(next.value.data).data?.leaves ?? []);
    this.due = next.done ? undefined : { seal: next.value, awaited: new Set(leaves.map(([, , hash]) => hash)) };
  }

  /** The streams that have no later record, so that a verifier can forget them. */
  private async finished(heads: Map<string, number>): Promise<string[]> {
    const streams = [...heads.keys()];
    const now = await Promise.all(streams.map((stream) => headOf(this.log, stream).catch(unlessUnavailable)));
    return streams.filter((stream, index) => now[index]?.revision === heads.get(stream));
  }

  /** Content can be erased while the export runs. Its stream then goes on past the cut, as far as the erasure's record. */
  private async *lateErasures(): AsyncGenerator<string> {
    for (const [stream, { revision }] of [...this.unexplained]) {
      for await (const page of streamPages(this.log, stream, { afterRevision: revision })) {
        for (const record of page) if (this.unexplained.has(stream)) this.add(record);
        yield this.take();
        if (!this.unexplained.has(stream)) break;
      }
    }
  }
}

/** A damaged record further on is reported when the export reaches it. */
function unlessUnavailable(error: unknown): null {
  if (isOutage(error)) throw error;
  return null;
}
