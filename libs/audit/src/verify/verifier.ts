import { parseTaskStream } from '@runledger/ledger';
import type { ChainedRecord } from '@runledger/log';
import type { Fault, Verification } from '@runledger/protocol';
import { isRecordLine, noticeSchema, parseJson, parseRecordLine, type Notice, type Opening } from '../bundle/lines.js';
import { linesOf, type Chunks } from '../bundle/read-lines.js';
import { keyStream, rulesStream, sealStream } from '../seal/records.js';
import { Chains } from './chains.js';
import { Checkpoints, type Trust } from './checkpoints.js';
import { Decisions, maxFaults } from './decisions.js';
import { Broken } from './fault.js';
import { statementsOf } from './statements.js';

/** Is shown each record whose hashes are right, and told when a stream is over. */
export interface Observer {
  add(record: ChainedRecord): void;
  finish?(stream: string): void;
}

export interface VerifyOptions extends Partial<Trust> {
  observer?: Observer;
  onProgress?: (records: number) => void;
}

/** Verifies a bundle in one pass, with no server or database. */
export async function verifyBundle(chunks: Chunks, options: VerifyOptions = {}): Promise<Verification> {
  const trust = { keys: options.keys ?? [], kept: options.kept };
  let verifier: Verifier | undefined;
  let line = 0;
  let fault: Fault | undefined;
  try {
    for await (const lines of linesOf(chunks)) {
      for (const text of lines) {
        line++;
        if (isBlank(text)) continue;
        if (verifier) verifier.add(text);
        else verifier = new Verifier(openingOf(text), trust, options.observer);
      }
      options.onProgress?.(verifier?.chains.counts.records ?? 0);
    }
    if (!verifier) throw new Broken('bundle_malformed', 'The bundle is empty.');
    if (!verifier.hasEnded) throw new Broken('bundle_cut_short', 'The bundle has no end line. It was cut short.');
  } catch (error) {
    if (!(error instanceof Broken)) throw error;
    fault = {
      code: error.code,
      detail: error.message,
      stream: error.stream,
      revision: error.revision,
      line: line || null,
    };
  }
  return reportOf(verifier, trust, fault);
}

const isBlank = (line: string | null): boolean => line?.trim() === '';

const parseOpening = (line: string | null): Opening | undefined =>
  noticeSchema.safeParse(parseJson(line ?? '')).data?.bundle;

export async function readOpening(chunks: Chunks): Promise<Opening | undefined> {
  for await (const lines of linesOf(chunks)) for (const line of lines) if (!isBlank(line)) return parseOpening(line);
  return undefined;
}

function openingOf(line: string | null): Opening {
  const opening = parseOpening(line);
  if (opening) return opening;
  throw new Broken('bundle_malformed', 'This is not a Runledger bundle, or is one of a newer version.');
}

class Verifier {
  readonly chains: Chains;
  readonly checkpoints: Checkpoints;
  readonly decisions = new Decisions();
  hasEnded = false;
  private last: ChainedRecord['header'] | undefined;
  private seals = 0;

  constructor(
    readonly opening: Opening,
    trust: Trust,
    private readonly observer: Observer | undefined,
  ) {
    this.chains = new Chains(opening);
    this.checkpoints = new Checkpoints(opening, trust);
  }

  add(line: string | null): void {
    if (line === null || this.hasEnded) throw this.malformed();
    if (isRecordLine(line)) this.addRecord(parseRecordLine(line));
    else this.addNotice(noticeSchema.safeParse(parseJson(line)).data ?? {});
  }

  private addRecord(record: ChainedRecord | undefined): void {
    if (!record) throw this.malformed();
    const { stream, revision } = record.header;
    this.chains.add(record);
    if (revision === 1 && !this.isInScope(stream))
      throw new Broken('record_out_of_place', 'Its stream does not belong in this bundle.', stream, revision);
    if (stream === sealStream) this.addSeal(record);
    else if (stream === keyStream) this.checkpoints.addRotation(record);
    else this.decisions.add(record);
    this.observer?.add(record);
    this.last = record.header;
  }

  private addSeal(record: ChainedRecord): void {
    this.chains.exempt(sealStream);
    for (const leaf of this.checkpoints.addSeal(record)) this.chains.seal(leaf);
    this.chains.awaitsSeals = ++this.seals < this.opening.seals;
  }

  private addNotice({ checkpoint, sealed, finished, damaged, secrets, end }: Notice): void {
    const isWhole = this.opening.tenant === null;
    if (checkpoint && !isWhole) this.checkpoints.addCheckpoint(checkpoint);
    else if (sealed && !isWhole) this.chains.promise(this.checkpoints.addProof(sealed));
    else if (finished) for (const stream of finished) this.finish(stream);
    else if (end) this.end(end.records);
    else if (damaged?.stream) {
      const detail = 'The store keeps it under another stream or revision than its header names.';
      throw new Broken('record_out_of_place', detail, damaged.stream, damaged.revision);
    } else if (damaged) throw new Broken('record_unreadable', `The server could not read the record ${this.after}.`);
    else if (!secrets) throw this.malformed();
  }

  private finish(stream: string): void {
    this.chains.finish(stream);
    this.decisions.finish(stream);
    this.observer?.finish?.(stream);
  }

  private end(records: number): void {
    this.chains.finishAll();
    this.decisions.finishAll();
    if (this.seals < this.opening.seals)
      throw new Broken('record_missing', 'This seal is missing.', sealStream, this.seals + 1);
    const found = this.chains.counts.records;
    if (found !== records)
      throw new Broken('bundle_malformed', `${records} records were exported, and the bundle holds ${found}.`);
    this.checkpoints.finish();
    this.hasEnded = true;
  }

  private isInScope(stream: string): boolean {
    const { tenant, task } = this.opening;
    try {
      const named = parseTaskStream(stream);
      if (tenant === null || stream === rulesStream || stream === keyStream) return true;
      return named?.tenant === tenant && named.taskId === (task ?? named.taskId);
    } catch {
      // The name is not percent-encoded.
      return false;
    }
  }

  private get after(): string {
    return this.last ? `after revision ${this.last.revision} of ${this.last.stream}` : 'after the opening line';
  }

  private malformed(): Broken {
    return new Broken('bundle_malformed', `The line ${this.after} was edited or reformatted.`);
  }
}

function reportOf(verifier: Verifier | undefined, trust: Trust, fault: Fault | undefined): Verification {
  const { log = null, tenant = null, task = null, content = true } = verifier?.opening ?? {};
  const { records = 0, streams = 0, withoutContent = 0, sealed = 0 } = verifier?.chains.counts ?? {};
  const newest = verifier?.checkpoints.newest;
  const faults = [...(fault ? [fault] : []), ...(verifier?.decisions.faults ?? [])].slice(0, maxFaults);
  const found = {
    ...{ ok: faults.length === 0, log, tenant, task, records, streams, withoutContent, unsealed: records - sealed },
    decisions: verifier?.decisions.count ?? 0,
    checkpoint: newest ? { note: newest.note, size: newest.size, key: newest.key } : null,
    keyTrusted: !fault && trust.keys.length > 0,
    faults,
  };
  const statements = fault ? { proved: [], notProved: [] } : statementsOf(found, content, trust.kept?.size);
  return { ...found, ...statements };
}
