import { contentOf, textAt } from '@runledger/ledger';
import { sha256Hex, type StoredRecord } from '@runledger/log';
import type { TranscriptItem } from '@runledger/protocol';
import { isStep, stepOf, type Step } from './steps.js';

/** Where a record is, and roughly what it costs to read. */
export interface Place {
  revision: number;
  bytes: number;
}

export interface Entry extends Pick<TranscriptItem, 'firstSeq' | 'lastSeq' | 'attempt' | 'status'> {
  /** The first event that says what kind of item it is. Null for erased events. */
  heading: Place | null;
  startedAt: string;
  /** The revisions whose texts, joined, are the item's, and the size of their content. */
  pieces: number[];
  bytes: number;
  /** The part that this one continues. */
  previous: Entry | null;
}

interface OpenItem {
  entry: Entry;
  isNamed: boolean;
  isMessage: boolean;
  channel: string | null;
  /** Of all its parts. */
  textLength: number;
}

/** An item that streams more than this goes on in another, so that no page has to read all of it. */
const partBytes = 1024 * 1024;
const maxListed = 100;
const messageKinds = new Set(['agentMessage', 'assistant_message']);
const channels = ['final', 'progress', 'summary', 'detail'];
const attemptEnds = new Set(['run.ended', 'run.attempt_scheduled']);

/** A request can outlast its turn. An id in a payload has no bound on its length, so a long one is not kept. */
function keyOf({ header }: StoredRecord, envelope: unknown, { family, id }: Step): string {
  const turnId = family === 'request' ? null : textAt(envelope, 'turnId');
  const key = JSON.stringify([header.source?.attempt, turnId, family, id]);
  return key.length > 200 ? sha256Hex(key) : key;
}

/** Which records make up each item of a run. It holds numbers and ids, and none of the text. */
export class RunIndex {
  /** In the order they began. */
  readonly entries: Entry[] = [];
  readonly artifacts: number[] = [];
  readonly diagnostics: number[] = [];
  result: number | undefined;
  private readonly open = new Map<string, OpenItem>();
  private readonly running = new Set<Entry>();
  private finalMessage: Entry | undefined;
  private plainMessage: Entry | undefined;
  private attemptIsOver = false;

  /** `throughSeq` is the last of the run's records that has been taken in, or passed over. */
  constructor(public throughSeq = 0) {}

  /** A runner that names no channels has answered with its last message, once it has a result. */
  get answer(): Entry | undefined {
    return this.finalMessage ?? (this.result === undefined ? undefined : this.plainMessage);
  }

  add(record: StoredRecord, seq: number): void {
    const { type, source, revision } = record.header;
    this.throughSeq = seq;
    if (!source || source.kind === 'controller') {
      if (attemptEnds.has(type)) this.endAttempt();
      else if (type === 'run.attempt_started') this.attemptIsOver = false;
      return;
    }
    if (type === 'run.result.proposed' || type === 'run.result.accepted') this.result = revision;
    else if (type === 'artifact.generated' && this.artifacts.length < maxListed) this.artifacts.push(revision);
    else if (type === 'harness.diagnostic' && this.diagnostics.length < maxListed) this.diagnostics.push(revision);
    if (!isStep(type)) return;
    if (record.content) this.addEvent(record, { revision, bytes: record.content.text.length });
    else this.addErased(record);
  }

  private addEvent(record: StoredRecord, place: Place): void {
    const envelope = contentOf(record);
    const step = stepOf(record.header.type, envelope);
    if (!step) return;
    const key = keyOf(record, envelope, step);
    const item = this.open.get(key) ?? {
      entry: this.begin(record, place, null),
      isNamed: false,
      isMessage: false,
      channel: null,
      textLength: 0,
    };
    if (!item.isNamed && step.kind !== null) {
      item.entry.heading = place;
      item.isNamed = true;
      item.isMessage = messageKinds.has(step.kind);
    }
    item.channel = channels.find((channel) => channel === step.channel) ?? item.channel;
    if (step.text !== '') this.addText(item, step, record, place);
    item.entry.lastSeq = this.throughSeq;
    if (step.ends === null) {
      this.open.set(key, item);
      return;
    }
    // Its id is free again, so that a runner which reuses one overwrites nothing.
    this.open.delete(key);
    this.settle(item.entry, step.ends);
    if (step.ends === 'failed' || item.textLength === 0) return;
    if (item.channel === 'final') this.finalMessage = item.entry;
    else if (item.isMessage && item.channel === null) this.plainMessage = item.entry;
  }

  private addText(item: OpenItem, { text, appends }: Step, record: StoredRecord, place: Place): void {
    if (!appends) {
      // The parts have already told what a completion of the same length repeats.
      if (item.entry.previous && text.length === item.textLength) return;
      Object.assign(item.entry, { pieces: [place.revision], bytes: place.bytes, previous: null });
      item.textLength = text.length;
      return;
    }
    if (item.entry.bytes >= partBytes) {
      this.settle(item.entry, 'continued');
      item.entry = this.begin(record, item.entry.heading, item.entry);
    }
    item.entry.pieces.push(place.revision);
    item.entry.bytes += place.bytes;
    item.textLength += text.length;
  }

  /** The ids went with the content, so erased events that follow one another are shown as one item. */
  private addErased(record: StoredRecord): void {
    const last = this.entries.at(-1);
    this.settle(last?.heading === null ? last : this.begin(record, null, null), 'completed');
  }

  private begin({ header }: StoredRecord, heading: Place | null, previous: Entry | null): Entry {
    const entry: Entry = {
      firstSeq: this.throughSeq,
      lastSeq: this.throughSeq,
      attempt: header.source?.attempt ?? 1,
      status: this.attemptIsOver ? 'unfinished' : 'running',
      heading,
      startedAt: header.origin?.at ?? header.recordedAt,
      pieces: [],
      bytes: 0,
      previous,
    };
    this.entries.push(entry);
    if (!this.attemptIsOver) this.running.add(entry);
    return entry;
  }

  private settle(entry: Entry, status: Entry['status']): void {
    entry.status = status;
    entry.lastSeq = this.throughSeq;
    this.running.delete(entry);
  }

  private endAttempt(): void {
    this.attemptIsOver = true;
    for (const entry of this.running) this.settle(entry, 'unfinished');
  }
}
