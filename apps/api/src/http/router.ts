import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { Inject, Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import { Rejection, validate, type Answer, type Caller } from '@runledger/ledger';
import { headers, routes, type Route } from '@runledger/protocol';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { z } from 'zod';
import { LOGGER } from '../injection.js';
import { Admission, overloaded, type Share } from './admission.js';
import { Authenticator } from './authenticator.js';
import { Backlog } from './backlog.js';
import { readBatch, readJson, receive } from './body.js';
import { isQuery, messageFor } from './call.js';
import { sendEvents, type Events } from './event-stream.js';
import { sendProblem } from './problems.js';
import { survey } from './survey.js';
import { Waits } from './waits.js';

const nothing = z.strictObject({});
const noBody = Buffer.alloc(0);

/** What a request holds besides its body, so that the budget also bounds their number. */
const requestOverheadBytes = 16 * 1024;

/** Serves the route table: each request is authorised, validated, and sent to its handler on the command or query bus. */
@Injectable()
export class Router implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
    private readonly authenticator: Authenticator,
    private readonly waits: Waits,
    private readonly admission: Admission,
    private readonly backlog: Backlog,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  onModuleInit(): void {
    const fastify = this.host.httpAdapter.getInstance<FastifyInstance>();
    // Every body is JSON whatever its header says, so `curl -d` works, and `__proto__` keys are kept as they came.
    fastify.removeAllContentTypeParsers();
    fastify.addContentTypeParser('*', (_request, stream: IncomingMessage, done) =>
      receive(stream, this.admission.share(), (body) => done(null, body)),
    );
    fastify.decorateRequest('caller', null);
    if (this.logger.isLevelEnabled('debug')) {
      fastify.addHook('onResponse', ({ method, routeOptions }, { statusCode, elapsedTime }, done) => {
        this.logger.debug({ method, route: routeOptions.url, statusCode, elapsedMs: elapsedTime }, 'answered');
        done();
      });
    }
    for (const [name, route] of Object.entries<Route>(routes)) this.add(fastify, name, route);
  }

  private add(fastify: FastifyInstance, name: string, route: Route): void {
    const Message = messageFor(name);
    const execute = (call: object): Promise<unknown> =>
      isQuery(route) ? this.queries.execute(new Message(call)) : this.commands.execute(new Message(call));

    fastify.route({
      method: route.method,
      url: route.path,
      exposeHeadRoute: route.stream !== true,
      // Before the body is read, so that a caller with no right to send one costs nothing.
      onRequest: async (request, reply) => {
        // While the log is slow to say which tokens are good, the requests that wait for it are load too.
        const share = this.admission.share();
        const isAdmitted = route.unmetered ?? share.grow(requestOverheadBytes);
        const caller = isAdmitted ? await this.authorize(request, route).finally(() => share.release()) : overloaded;
        if (caller instanceof Rejection) sendProblem(reply, caller);
        else request.setDecorator('caller', caller);
      },
      handler: async (request, reply) => {
        // It is kept until the work ends, even if the client has gone: one that gives up and resends adds to the load.
        const share = this.admission.share();
        try {
          await this.handle(route, request, reply, share, execute);
        } finally {
          share.release();
        }
      },
    });
  }

  private authorize(request: FastifyRequest, { roles, signsIn }: Route): Promise<Answer<Caller | null>> {
    return roles === 'public' ? Promise.resolve(null) : this.authenticator.authorize(request.headers, roles, signsIn);
  }

  private async handle(
    route: Route,
    request: FastifyRequest,
    reply: FastifyReply,
    share: Share,
    execute: (call: object) => Promise<unknown>,
  ): Promise<void> {
    const input = readInput(route, request, share);
    if (input instanceof Rejection) {
      sendProblem(reply, input);
      return;
    }
    const { params, query, body, lines } = input;
    const signal = (waitMs?: number): AbortSignal => {
      // A request that only waits holds next to nothing.
      if (waitMs !== 0) share.release();
      return this.waits.signal(reply.raw, waitMs);
    };
    const caller = request.getDecorator<Caller>('caller');
    const answer = await execute({
      caller,
      params,
      query,
      body,
      signal,
      lastEventId: request.headers[headers.lastEventId],
    });

    if (answer instanceof Rejection) sendProblem(reply, answer.at({ line: lines?.[answer.particulars.index ?? -1] }));
    else if (route.stream) await this.stream(route, request, reply, answer as Events);
    else this.send(route, reply, answer);
    // Fastify ends an answer whose handler returns before its stream has begun.
    if (answer instanceof Readable) await finished(reply.raw).catch(() => undefined);
  }

  private send(route: Route, reply: FastifyReply, answer: unknown): void {
    const body = route.text === undefined ? JSON.stringify(answer) : answer;
    const mayBeRefused = isQuery(route) && !route.unmetered && typeof body === 'string';
    if (mayBeRefused && !this.backlog.hasRoom(body.length)) {
      sendProblem(reply, overloaded);
      return;
    }
    reply
      .code(route.status ?? 200)
      .type(route.text ?? 'application/json; charset=utf-8')
      .send(body);
    if (reply.raw.writableLength > reply.raw.writableHighWaterMark) void this.backlog.sent(reply.raw);
  }

  private async stream(route: Route, request: FastifyRequest, reply: FastifyReply, events: Events): Promise<void> {
    reply.hijack();
    const mayGoOn = async (): Promise<boolean> => !((await this.authorize(request, route)) instanceof Rejection);
    // The client resumes from its last event, so a stream that fails just ends.
    await sendEvents(reply.raw, events, { signal: this.waits.signal(reply.raw), backlog: this.backlog, mayGoOn }).catch(
      (err: unknown) => this.logger.warn({ err }, 'a stream of events ended early'),
    );
  }
}

function readInput(
  route: Route,
  request: FastifyRequest,
  share: Share,
): Answer<{ params: unknown; query: unknown; body: unknown; lines?: number[] }> {
  if (request.body instanceof Rejection) return request.body;
  const bytes = route.body && Buffer.isBuffer(request.body) ? request.body : noBody;
  const weight = survey(bytes, route.batch === true);
  if (weight instanceof Rejection) return weight;
  if (!route.unmetered && !share.grow(requestOverheadBytes + weight)) return overloaded;

  const params = validate(route.params ?? nothing, request.params, 'path');
  if (params instanceof Rejection) return params;
  const query = validate(route.query ?? nothing, request.query, 'query');
  if (query instanceof Rejection) return query;
  if (!route.body) return { params, query, body: undefined };

  if (route.batch) {
    const batch = readBatch(bytes);
    return batch instanceof Rejection ? batch : { params, query, body: batch.value, lines: batch.lines };
  }
  const json = readJson(bytes);
  const body = json instanceof Rejection ? json : validate(route.body, json.value, 'body');
  return body instanceof Rejection ? body : { params, query, body };
}
