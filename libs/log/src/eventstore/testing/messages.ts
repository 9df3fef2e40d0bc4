// Between the client's generated protobuf classes and the stand-in's plain objects.
import shared from '@eventstore/db-client/generated/shared_pb.js';
import status from '@eventstore/db-client/generated/status_pb.js';
import streams from '@eventstore/db-client/generated/streams_pb.js';
import { Metadata, status as codes } from '@grpc/grpc-js';
import any from 'google-protobuf/google/protobuf/any_pb.js';
import { type Event, type Expected, type NewEvent, type Outcome, type Range } from './database.js';

const { BatchAppendResp, ReadResp } = streams;

export function failure(code: codes, details: string, trailers: Record<string, string> = {}) {
  const metadata = new Metadata();
  for (const [key, value] of Object.entries(trailers)) metadata.set(key, value);
  return { code, details, metadata };
}

export const deleted = (stream: string) =>
  failure(codes.FAILED_PRECONDITION, 'The stream is deleted', { exception: 'stream-deleted', 'stream-name': stream });

export const streamOf = (options): string => Buffer.from(options.getStreamIdentifier().getStreamName_asU8()).toString();

const identifier = (stream: string) => new shared.StreamIdentifier().setStreamName(new Uint8Array(Buffer.from(stream)));

export function expectedOf(options): Expected {
  if (options.hasAny()) return 'any';
  return options.hasNoStream() ? 'no_stream' : Number(options.getStreamPosition());
}

export function toNewEvent(message): NewEvent {
  const metadata = message.getMetadataMap();
  const [type, contentType] = [metadata.get('type'), metadata.get('content-type')];
  return { id: message.getId().getString(), type, contentType, data: message.getData_asU8() };
}

export function rangeOf(options): Range {
  const source = options.getStream() ?? options.getAll();
  const at = () => Number(options.hasStream() ? source.getRevision() : source.getPosition().getCommitPosition());
  const from = source.hasStart() ? 'start' : source.hasEnd() ? 'end' : at();
  return { from, backwards: options.getReadDirection() === 1, count: Number(options.getCount()) };
}

const withOffset = (message, { offset }: Event) =>
  message.setCommitPosition(`${offset}`).setPreparePosition(`${offset}`);

export function eventResponse(event: Event) {
  const recorded = withOffset(new ReadResp.ReadEvent.RecordedEvent(), event)
    .setId(new shared.UUID().setString(event.id))
    .setStreamIdentifier(identifier(event.stream))
    .setStreamRevision(`${event.number}`)
    .setData(event.data);
  recorded.getMetadataMap().set('type', event.type).set('content-type', event.contentType).set('created', '1');
  return new ReadResp().setEvent(new ReadResp.ReadEvent().setEvent(recorded).setCommitPosition(`${event.offset}`));
}

export const notFoundResponse = (stream: string) =>
  new ReadResp().setStreamNotFound(new ReadResp.StreamNotFound().setStreamIdentifier(identifier(stream)));

export function batchResponse(correlationId, stream: string, outcome: Outcome | { refused: 'timeout' }) {
  const response = new BatchAppendResp().setCorrelationId(correlationId).setStreamIdentifier(identifier(stream));
  if ('last' in outcome) {
    const success = new BatchAppendResp.Success().setCurrentRevision(`${outcome.last.number}`);
    return response.setSuccess(success.setPosition(withOffset(new shared.AllStreamPosition(), outcome.last)));
  }
  const name = {
    conflict: 'WrongExpectedVersion',
    deleted: 'StreamDeleted',
    timeout: 'Timeout',
    too_large: 'MaximumAppendSizeExceeded',
  }[outcome.refused];
  const reason = new shared[name]();
  if (outcome.refused === 'conflict' && outcome.current >= 0) reason.setCurrentStreamRevision(`${outcome.current}`);
  const details = new any.Any();
  details.pack(reason.serializeBinary(), `event_store.client.${name}`);
  return response.setError(new status.Status().setDetails(details));
}
