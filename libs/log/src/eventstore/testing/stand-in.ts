// Speaks EventStoreDB's gRPC protocol to the real client, from memory, and fails on request. For tests only.
import gossipService from '@eventstore/db-client/generated/gossip_grpc_pb.js';
import gossip from '@eventstore/db-client/generated/gossip_pb.js';
import featuresService from '@eventstore/db-client/generated/serverfeatures_grpc_pb.js';
import features from '@eventstore/db-client/generated/serverfeatures_pb.js';
import streamsService from '@eventstore/db-client/generated/streams_grpc_pb.js';
import { Server, ServerCredentials, status as codes } from '@grpc/grpc-js';
import { Database } from './database.js';
import * as messages from './messages.js';

const { failure, streamOf } = messages;
const host = '127.0.0.1';

/** `before` and `after` say whether the call had its effect. A read that fails after has sent only its first event. */
export type Fault = `${'unavailable' | 'timeout' | 'silence'} ${'before' | 'after'}`;

const errors = {
  unavailable: failure(codes.UNAVAILABLE, 'The server is not ready'),
  timeout: failure(codes.ABORTED, 'The operation timed out'),
  silence: undefined,
};
const denied = failure(codes.PERMISSION_DENIED, 'Access denied', { exception: 'access-denied' });

export interface StandInOptions {
  nodes?: number;
  /** Turns on TLS, without which the client sends no password. `login` is `user:password`. */
  secure?: { key: Buffer; cert: Buffer; login: string };
}

export class StandIn {
  database = new Database();
  leader = 0;
  /** The next calls of each kind meet these, in order. */
  readonly faults = { append: [] as Fault[], read: [] as Fault[] };
  /** Nodes that accept calls and answer none. */
  readonly frozen = new Set<number>();
  /** Streams that the user may not touch. */
  readonly forbidden = new Set<string>();
  readonly counts = { append: 0, read: 0, eventsSent: 0 };
  readonly ports: number[] = [];
  private readonly servers: (Server | undefined)[] = [];

  static async start(options: StandInOptions = {}): Promise<StandIn> {
    const standIn = new StandIn(options);
    for (let node = 0; node < (options.nodes ?? 1); node++) await standIn.startNode(node);
    return standIn;
  }

  private constructor(private readonly options: StandInOptions) {}

  get url(): string {
    return `esdb://${this.ports.map((port) => `${host}:${port}`).join(',')}?tls=false`;
  }

  async startNode(node: number): Promise<void> {
    const server = new Server();
    server.addService(streamsService.StreamsService, {
      read: (call) => this.read(node, call),
      batchAppend: (call) => this.batchAppend(node, call),
    });
    server.addService(gossipService.GossipService, {
      read: (_, answer) => this.frozen.has(node) || answer(null, this.members()),
    });
    server.addService(featuresService.ServerFeaturesService, {
      getSupportedMethods: (_, answer) => answer(null, supportedMethods()),
    });
    const { secure } = this.options;
    const credentials = secure
      ? ServerCredentials.createSsl(null, [{ private_key: secure.key, cert_chain: secure.cert }])
      : ServerCredentials.createInsecure();
    this.ports[node] = await new Promise((resolve, reject) =>
      server.bindAsync(`${host}:${this.ports[node] ?? 0}`, credentials, (error, port) =>
        error ? reject(error) : resolve(port),
      ),
    );
    this.servers[node] = server;
  }

  stopNode(node: number): void {
    this.servers[node]?.forceShutdown();
    this.servers[node] = undefined;
  }

  stop(): void {
    this.servers.forEach((_, node) => this.stopNode(node));
  }

  private members() {
    const { LEADER, FOLLOWER } = gossip.MemberInfo.VNodeState;
    return new gossip.ClusterInfo().setMembersList(
      this.ports.map((port, node) =>
        new gossip.MemberInfo()
          .setState(node === this.leader ? LEADER : FOLLOWER)
          .setIsAlive(this.servers[node] !== undefined && !this.frozen.has(node))
          .setHttpEndPoint(new gossip.EndPoint().setAddress(host).setPort(port)),
      ),
    );
  }

  private refusal(node: number, call, stream: string) {
    const login = this.options.secure?.login;
    if (login && call.metadata.get('authorization')[0] !== `Basic ${Buffer.from(login).toString('base64')}`)
      return failure(codes.UNAUTHENTICATED, 'Unauthenticated');
    if (this.forbidden.has(stream)) return denied;
    if (node === this.leader || call.metadata.get('requires-leader')[0] !== 'true') return undefined;
    const leader = { 'leader-endpoint-host': host, 'leader-endpoint-port': `${this.ports[this.leader]}` };
    return failure(codes.NOT_FOUND, 'Not the leader', { exception: 'not-leader', ...leader });
  }

  private nextFault(node: number, kind: 'append' | 'read') {
    this.counts[kind]++;
    const [name, when] = (this.frozen.has(node) ? 'silence before' : this.faults[kind].shift())?.split(' ') ?? [];
    return { name, error: errors[name], when };
  }

  private read(node: number, call): void {
    const options = call.request.getOptions();
    const stream = options.hasStream() ? streamOf(options.getStream()) : '$all';
    const fail = (error) => void (error && call.emit('error', error));
    const fault = this.nextFault(node, 'read');
    if (fault.when === 'before') return fail(fault.error);
    if (!options.hasCount()) return fail(failure(codes.UNIMPLEMENTED, 'The stand-in has no subscriptions'));
    const refusal = this.refusal(node, call, stream);
    if (refusal) return fail(refusal);

    // A follower that is allowed to answer lags as far as it can.
    const database = node === this.leader ? this.database : new Database();
    const range = messages.rangeOf(options);
    const found = options.hasStream() ? database.readStream(stream, range) : database.readAll(range);
    if (found === 'deleted') return fail(messages.deleted(stream));
    if (found === 'invalid') return fail(failure(codes.INVALID_ARGUMENT, 'The position is invalid'));
    const responses = found === 'not_found' ? [messages.notFoundResponse(stream)] : found.map(messages.eventResponse);
    this.counts.eventsSent += responses.length;
    for (const response of fault.when ? responses.slice(0, 1) : responses) call.write(response);
    if (fault.when) fail(fault.error);
    else call.end();
  }

  private batchAppend(node: number, call): void {
    const pending = new Map();
    call.on('end', () => call.end());
    call.on('data', (request) => {
      const id = request.getCorrelationId();
      const { options, events } = pending.get(id.getString()) ?? { options: request.getOptions(), events: [] };
      events.push(...request.getProposedMessagesList().map(messages.toNewEvent));
      if (!request.getIsFinal()) return pending.set(id.getString(), { options, events });
      pending.delete(id.getString());
      const stream = streamOf(options);
      const fault = this.nextFault(node, 'append');
      const refusal = this.refusal(node, call, stream);
      if (refusal && !fault.when) return call.emit('error', refusal);
      const isApplied = fault.when !== 'before' && !refusal;
      const outcome = isApplied && this.database.append(stream, messages.expectedOf(options), events);
      if (fault.name === 'unavailable') call.emit('error', fault.error);
      else if (fault.name !== 'silence')
        call.write(messages.batchResponse(id, stream, outcome && !fault.name ? outcome : { refused: 'timeout' }));
    });
  }
}

function supportedMethods() {
  const methods = ['read', 'batchappend'].map((name) =>
    new features.SupportedMethod().setServiceName('event_store.client.streams.streams').setMethodName(name),
  );
  return new features.SupportedMethods().setEventStoreServerVersion('24.10.0').setMethodsList(methods);
}
