import type { Holding, ImportFlag } from '@runledger/protocol';
import { excerpt, maxRowBytes, type Draft } from '../translate/draft.js';
import { asId } from '../translate/values.js';
import type { RunDossier } from './dossiers.js';
import type { Source } from './source.js';
import type { Row } from './tables.js';

type EventRow = Omit<Row<'events'>, 'run_id' | 'payload'> & { payload: string | null };

const pageRows = 1000;
const pageBytes = 4 * 1024 * 1024;

/** Older schemas repeat a `seq` within a run, so a place is a `seq` and an id. */
const refOf = ({ id, seq }: EventRow): string => `heartbeat_run_events/${id}#${seq}`;

function placeOf(ref: string | undefined): [seq: number, id: number] {
  const [, id, seq] = /\/(\d+)#(-?\d+)$/.exec(ref ?? '') ?? [];
  return [Number(seq ?? -(2 ** 31)), Number(id ?? 0)];
}

/** A page ends at `pageBytes`, and no text is fetched beyond what shows that it is too large. */
function pageStatement(source: Source): string {
  const column = (name: string): string => source.column('events', name);
  const labels = ['event_type', 'stream', 'level', 'source_instance_id', 'source_event_id', 'source_payload_sha256'];
  const cut = (name: string): string =>
    `CASE WHEN octet_length(${name}) > ${maxRowBytes} THEN left(${name}, ${maxRowBytes + 1}) ELSE ${name} END AS ${name}`;
  return `SELECT id, seq, created_at, source_seq, ${labels.join(', ')}, ${cut('payload')}, ${cut('message')} FROM (
      SELECT *, sum(coalesce(octet_length(payload), 0) + coalesce(octet_length(message), 0))
        OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
      FROM (
        SELECT id, seq, created_at, ${column('payload')}::text AS payload, ${column('message')}::text AS message,
          ${[...labels, 'source_seq'].map((name) => `${column(name)} AS ${name}`).join(', ')}
        FROM heartbeat_run_events WHERE run_id = $1 AND seq >= $2 AND (seq > $2 OR id > $3) ORDER BY seq, id LIMIT $4
      ) page
    ) weighed WHERE before IS NULL OR before < ${pageBytes} ORDER BY seq, id`;
}

/** One run's events in order, from after the last that the log holds, a page at a time. */
export class EventReader {
  readonly run: string;
  private taken = 0;
  private page: Draft[] = [];
  private limit = pageRows;
  private place: [seq: number, id: number];
  /** The highest number that each source has reached. */
  private readonly reached = new Map<string, number>();

  constructor(
    private readonly source: Source,
    private readonly dossier: RunDossier,
    private readonly held: Holding['runs'][number] | undefined,
  ) {
    this.run = dossier.run.id;
    this.place = placeOf(held?.last);
  }

  /** How many more events Paperclip has than the log held and this has given. Below 0 if Paperclip removed some. */
  get unread(): number {
    return this.dossier.events - (this.held?.events ?? 0) - this.taken;
  }

  /** Undefined when the page is used up. */
  get next(): Draft | undefined {
    return this.page.at(-1);
  }

  /** False when that was the last of the page. */
  take(): boolean {
    this.page.pop();
    this.taken++;
    return this.page.length > 0;
  }

  /** False when the run has no more events. */
  async turnPage(): Promise<boolean> {
    if (this.unread <= 0 && this.place[0] >= this.dossier.lastSeq) return false;
    if (this.taken === 0 && this.held) await this.recallSources();
    const values = [this.run, ...this.place, this.limit];
    const rows = await this.source.query<EventRow>({ name: 'events', text: pageStatement(this.source), values });
    const last = rows.at(-1);
    if (!last) return false;
    this.place = [last.seq, last.id];
    // Rows past the page's bytes are read for nothing, so large ones are asked for in smaller numbers.
    this.limit = Math.min(pageRows, 2 * rows.length);
    this.page = rows.map((row) => this.draft(row)).reverse();
    return true;
  }

  private async recallSources(): Promise<void> {
    if (!this.source.has('events', 'source_instance_id') || !this.source.has('events', 'source_seq')) return;
    const text = `SELECT source_instance_id AS source, max(source_seq) FROM heartbeat_run_events
      WHERE run_id = $1 AND (seq, id) <= ($2, $3) AND source_seq IS NOT NULL GROUP BY 1`;
    const values = [this.run, ...this.place];
    for (const { source, max } of await this.source.query<{ source: string; max: number }>({ text, values }))
      this.reached.set(source, max);
  }

  private draft(row: EventRow): Draft {
    const { payload, message } = row;
    const bytes = Buffer.byteLength(payload ?? '') + Buffer.byteLength(message ?? '');
    const isTooLarge = bytes > maxRowBytes;
    const flags = [...this.sequenceFlags(row), ...(isTooLarge ? (['too_large'] as const) : [])];
    const speaksForItself = !isTooLarge && payload?.startsWith('{"prpEvent"') === true;
    return {
      type: 'event',
      run: this.run,
      ref: refOf(row),
      at: row.created_at,
      eventType: label(row.event_type),
      payload: isTooLarge && payload !== null ? excerpt(payload) : payload,
      digest: label(row.source_payload_sha256),
      flags: flags.length > 0 ? flags : undefined,
      columns: speaksForItself ? undefined : columnsOf(row, isTooLarge),
    };
  }

  /** A source counts from 1, unless it is a warm session, which opens with `run.attached` and carries its numbers on. */
  private sequenceFlags({ source_instance_id: source, source_seq: seq, event_type: type }: EventRow): ImportFlag[] {
    if (source === null || seq === null) return [];
    const reached = this.reached.get(source) ?? (type === 'run.attached' ? seq - 1 : 0);
    this.reached.set(source, Math.max(seq, reached));
    if (seq === reached + 1) return [];
    return [seq > reached ? 'gap' : 'out_of_order'];
  }
}

const label = <Text extends string | null>(text: Text): Text | string => (text === null ? text : asId(text));

const columnsOf = (row: EventRow, isTooLarge: boolean): Record<string, string | null> => ({
  stream: label(row.stream),
  level: label(row.level),
  message: isTooLarge && row.message !== null ? excerpt(row.message) : row.message,
  sourceInstanceId: label(row.source_instance_id),
  sourceEventId: label(row.source_event_id),
  sourceSeq: row.source_seq === null ? null : String(row.source_seq),
});
