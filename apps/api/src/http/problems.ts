import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, Inject, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import { Rejection } from '@runledger/ledger';
import { LogUnavailableError } from '@runledger/log';
import { isUnavailable } from '@runledger/postgres';
import { type Problem } from '@runledger/protocol';
import type { FastifyReply } from 'fastify';
import type { Logger } from 'pino';
import { LOGGER } from '../injection.js';

/** Answers with an RFC 9457 problem document. */
export function sendProblem(reply: FastifyReply, { status, code, detail, particulars }: Rejection): void {
  const problem: Problem = {
    type: `urn:runledger:${code}`,
    title: STATUS_CODES[status] ?? 'Error',
    status,
    code,
    detail,
    ...particulars,
  };
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if (status === 429 || status === 503) reply.header('retry-after', '1');
  reply.code(status).type('application/problem+json').send(JSON.stringify(problem));
}

export function sendFailure(reply: FastifyReply, error: unknown, logger: Logger): void {
  const rejection = rejectionFor(error);
  const request = { method: reply.request.method, route: reply.request.routeOptions.url };
  if (rejection.status === 503) logger.warn({ ...request, cause: String(error) }, 'the database is unavailable');
  else if (rejection.status >= 500) logger.error({ ...request, err: error }, 'a request failed');
  sendProblem(reply, rejection);
}

function rejectionFor(error: unknown): Rejection {
  if (error instanceof LogUnavailableError || isUnavailable(error)) {
    return new Rejection(
      503,
      'log_unavailable',
      'The log cannot be reached, so this may or may not be recorded. Send the same request again.',
    );
  }
  const status = statusOf(error);
  if (status === 404) return new Rejection(404, 'route_not_found', 'There is no such route. /openapi.json lists them.');
  if (status >= 400 && status < 500 && error instanceof Error)
    return new Rejection(status, 'invalid_request', error.message);
  return new Rejection(500, 'internal_error', "The server failed. The server's log has the cause.");
}

function statusOf(error: unknown): number {
  if (error instanceof HttpException) return error.getStatus();
  return error instanceof Error && 'statusCode' in error ? Number(error.statusCode) : 500;
}

/** Everything that is thrown, by a handler or by Fastify, ends here. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(@Inject(LOGGER) private readonly logger: Logger) {}

  catch(error: unknown, host: ArgumentsHost): void {
    sendFailure(host.switchToHttp().getResponse<FastifyReply>(), error, this.logger);
  }
}
