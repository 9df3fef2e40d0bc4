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
import { Authenticator } from './authenticator.js';
import { readBatch, readJson } from './body.js';
import { isQuery, messageFor } from './call.js';
import { sendEvents, type Events } from './event-stream.js';
import { sendProblem } from './problems.js';
import { Waits } from './waits.js';

const nothing = z.strictObject({});

/** Serves the route table: each request is authorised, validated, and sent to its handler on the command or query bus. */
@Injectable()
export class Router implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
    private readonly authenticator: Authenticator,
    private readonly waits: Waits,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  onModuleInit(): void {
    const fastify = this.host.httpAdapter.getInstance<FastifyInstance>();
    // Every body is JSON whatever its header says, so `curl -d` works, and `__proto__` keys are kept as they came.
    fastify.removeAllContentTypeParsers();
    fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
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
        const caller = await this.authorize(request, route);
        if (caller instanceof Rejection) sendProblem(reply, caller);
        else request.setDecorator('caller', caller);
      },
      handler: (request, reply) => this.handle(route, request, reply, execute),
    });
  }

  private authorize(request: FastifyRequest, { roles }: Route): Promise<Answer<Caller>> | null {
    return roles === 'public' ? null : this.authenticator.authorize(request.headers, roles);
  }

  private async handle(
    route: Route,
    request: FastifyRequest,
    reply: FastifyReply,
    execute: (call: object) => Promise<unknown>,
  ): Promise<void> {
    const input = readInput(route, request);
    if (input instanceof Rejection) {
      sendProblem(reply, input);
      return;
    }
    const { params, query, body, lines } = input;
    const signal = (waitMs?: number): AbortSignal => this.waits.signal(reply.raw, waitMs);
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
    else reply.code(route.status ?? 200).send(answer);
  }

  private async stream(route: Route, request: FastifyRequest, reply: FastifyReply, events: Events): Promise<void> {
    reply.hijack();
    const isStillAllowed = async (): Promise<boolean> => !((await this.authorize(request, route)) instanceof Rejection);
    // The client resumes from its last event, so a stream that fails just ends.
    await sendEvents(reply.raw, events, this.waits.signal(reply.raw), isStillAllowed).catch((err: unknown) =>
      this.logger.warn({ err }, 'a stream of events ended early'),
    );
  }
}

function readInput(
  route: Route,
  request: FastifyRequest,
): Answer<{ params: unknown; query: unknown; body: unknown; lines?: number[] }> {
  const params = validate(route.params ?? nothing, request.params, 'path');
  if (params instanceof Rejection) return params;
  const query = validate(route.query ?? nothing, request.query, 'query');
  if (query instanceof Rejection) return query;
  if (!route.body) return { params, query, body: undefined };

  if (route.batch) {
    const batch = readBatch(request.body);
    return batch instanceof Rejection ? batch : { params, query, body: batch.value, lines: batch.lines };
  }
  const json = readJson(request.body);
  const body = json instanceof Rejection ? json : validate(route.body, json.value, 'body');
  return body instanceof Rejection ? body : { params, query, body };
}
