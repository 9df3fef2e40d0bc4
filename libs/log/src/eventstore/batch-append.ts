// Neither of the client's ways to append will do. Append sends a message for each event and no last mark, so a call
// that is cut off can pass for a shorter append. Its BatchAppend keeps the pending calls of all clients in one map,
// and can end the process when a connection is lost. So this file speaks BatchAppend over the client's channel.
import { randomUUID } from 'node:crypto';
import {
  type BaseOptions,
  convertToCommandError,
  type EventStoreDBClient,
  type Position as Offsets,
} from '@eventstore/db-client';
import { unpackToCommandError } from '@eventstore/db-client/dist/streams/appendToStream/unpackError.js';
import { createStreamIdentifier } from '@eventstore/db-client/dist/utils/grpcStreamIdentifier.js';
import { createUUID, parseUUID } from '@eventstore/db-client/dist/utils/grpcUUID.js';
import shared from '@eventstore/db-client/generated/shared_pb.js';
import service from '@eventstore/db-client/generated/streams_grpc_pb.js';
import messages from '@eventstore/db-client/generated/streams_pb.js';

export interface NewEvent {
  id: string;
  type: string;
  json: string;
}

export interface Appended {
  /** How many events the stream holds, through the last of these. */
  count: number;
  position: Offsets | undefined;
}

type Call = ReturnType<service.StreamsClient['batchAppend']>;

/** One long call that carries appends, each as a single message. After a failure it is of no further use. */
export class BatchAppend {
  private readonly pending = new Map<string, (answer: messages.BatchAppendResp | Error) => void>();
  private readonly call: Promise<Call>;
  failure: Error | undefined;

  constructor(client: EventStoreDBClient, options: BaseOptions) {
    const open = (streams: service.StreamsClient): Call =>
      streams
        .batchAppend(...client['callArguments'](options, { deadline: Infinity }))
        .on('data', (response: messages.BatchAppendResp) =>
          this.pending.get(parseUUID(response.getCorrelationId()) ?? '')?.(response),
        )
        .on('error', (error: Error) => this.fail(convertToCommandError(error)))
        .on('end', () => this.fail(new Error('The server ended the call')));
    this.call = client['GRPCStreamCreator'](service.StreamsClient, 'append', open)();
    this.call.catch((error: unknown) => this.fail(new Error(String(error))));
  }

  /** `count` is how many events the stream is expected to hold. */
  async append(stream: string, count: number, events: NewEvent[]): Promise<Appended> {
    const call = await this.call;
    if (this.failure) throw this.failure;
    const id = randomUUID();
    const answer = await new Promise<messages.BatchAppendResp | Error>((resolve) => {
      this.pending.set(id, resolve);
      call.write(toRequest(stream, count, events).setCorrelationId(createUUID(id)));
    });
    this.pending.delete(id);
    if (!(answer instanceof messages.BatchAppendResp)) throw answer;
    const [success, error] = [answer.getSuccess(), answer.getError()];
    if (!success) throw error ? unpackToCommandError(error, stream) : new Error('The answer has no result');
    const at = success.getPosition();
    const position = at && { commit: BigInt(at.getCommitPosition()), prepare: BigInt(at.getPreparePosition()) };
    return { count: Number(success.getCurrentRevision()) + 1, position };
  }

  close(): void {
    this.call.then((call) => call.cancel()).catch(() => undefined);
  }

  private fail(error: Error): void {
    this.failure ??= error;
    for (const settle of this.pending.values()) settle(this.failure);
  }
}

function toRequest(stream: string, count: number, events: NewEvent[]): messages.BatchAppendReq {
  const { BatchAppendReq } = messages;
  const options = new BatchAppendReq.Options().setStreamIdentifier(createStreamIdentifier(stream));
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- it is made by that constructor
  if (count === 0) options.setNoStream(new shared.Empty());
  else options.setStreamPosition(String(count - 1));
  const proposed = events.map(({ id, type, json }) => {
    const message = new BatchAppendReq.ProposedMessage().setId(createUUID(id)).setData(Buffer.from(json));
    message.getMetadataMap().set('type', type).set('content-type', 'application/json');
    return message;
  });
  return new BatchAppendReq().setOptions(options).setProposedMessagesList(proposed).setIsFinal(true);
}
