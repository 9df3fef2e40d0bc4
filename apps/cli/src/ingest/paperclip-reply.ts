import { isJsonObject } from '@runledger/protocol';
import { counted } from '../terminal/text.js';
import type { Entry } from './read-events.js';

/** A row has its own `seq`, and an envelope has a `schema`. */
const isRow = (value: unknown): value is Record<string, unknown> =>
  isJsonObject(value) && 'seq' in value && 'eventType' in value && !('schema' in value);

/** Takes the runner's events out of a saved reply of Paperclip's run-events API. Anything else passes through. */
export class PaperclipReply {
  private rows = 0;
  private serverRows = 0;

  async *unwrap(entries: AsyncIterable<Entry>): AsyncGenerator<Entry> {
    for await (const entry of entries) {
      const { value: row } = entry;
      if (!isRow(row)) {
        yield entry;
        continue;
      }
      this.rows++;
      const envelope = isJsonObject(row.payload) ? row.payload.prpEvent : undefined;
      if (envelope === undefined) this.serverRows++;
      else yield { ...entry, value: isJsonObject(envelope) ? restored(envelope, row) : envelope };
    }
  }

  /** Undefined for any other kind of file. */
  get summary(): { digestsChecked: false; skipped: number } | undefined {
    return this.rows === 0 ? undefined : { digestsChecked: false, skipped: this.serverRows };
  }

  get notes(): string[] {
    if (this.rows === 0) return [];
    const skipped = `Left out ${counted(this.serverRows, 'row')} with no runner's event. \`runledger import paperclip\` keeps those too.`;
    return [
      "This is a reply of Paperclip's API, which redacts what it serves, so its digests cannot be checked.",
      ...(this.serverRows > 0 ? [skipped] : []),
    ];
  }
}

/** The API blanks any text that is shaped like dotted words, but only in the payload. The row repeats these fields. */
function restored(envelope: Record<string, unknown>, row: Record<string, unknown>): Record<string, unknown> {
  const { eventType, runId, sourceEventId, sourceInstanceId } = row;
  const schema = `paperclip.prp.event.v${String(envelope.schemaVersion)}`;
  const blanked = Object.entries({ schema, eventType, runId, sourceEventId, sourceInstanceId }).filter(
    ([key]) => envelope[key] === '***REDACTED***',
  );
  return { ...envelope, ...Object.fromEntries(blanked) };
}
