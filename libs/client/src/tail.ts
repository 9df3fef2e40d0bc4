import type { QueryOf, TailRecord } from '@runledger/protocol';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { CallOptions, OpenStream, Transport } from './http/transport.js';
import { backoffMs, sleep } from './http/waiting.js';

export type TailFilter = Partial<QueryOf<'tail'>>;

/** The ledger sends a comment well within this time, so a connection that is silent for longer is dead. */
const silenceMs = 60_000;

/** Follows the log until the signal is aborted, and picks up after the last record whenever the connection drops. */
export async function* tail(transport: Transport, query: TailFilter, call: CallOptions): AsyncGenerator<TailRecord> {
  const aborted = (): boolean => call.signal?.aborted === true;
  let lastEventId: string | undefined;
  for (let emptyStreams = 0; !aborted(); emptyStreams++) {
    const stream = await transport.open('tail', { ...call, query, lastEventId }).catch((error: unknown) => {
      if (!aborted()) throw error;
    });
    if (!stream) return;
    for await (const message of messages(stream)) {
      if (aborted()) return;
      lastEventId = message.id ?? lastEventId;
      emptyStreams = 0;
      if (message.data !== '' && (message.event ?? 'message') === 'message') {
        yield JSON.parse(message.data) as TailRecord;
      }
    }
    await sleep(backoffMs(emptyStreams), call.signal);
  }
}

/** Ends when the connection does, however that happens. It reads only as fast as its consumer. */
async function* messages({ body, watchdog }: OpenStream): AsyncGenerator<EventSourceMessage> {
  const parsed: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (message) => parsed.push(message) });
  // The stream opens with its position and no data, and the parser would drop such a message.
  parser.feed('data:\n');
  const decoder = new TextDecoder();
  const reader = body.getReader();
  try {
    for (;;) {
      const chunk = await watchdog.within(silenceMs, reader.read()).catch(() => undefined);
      if (!chunk || chunk.done) return;
      parser.feed(decoder.decode(chunk.value, { stream: true }));
      yield* parsed.splice(0);
    }
  } finally {
    watchdog.release();
    await reader.cancel().catch(() => undefined);
  }
}
