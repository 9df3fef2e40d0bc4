import { maxHeaderSize } from 'node:http';
import type { AddressInfo } from 'node:net';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { SetupError } from '@runledger/postgres';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { AppModule, type Resources } from '../app.module.js';
import { sendFailure } from '../http/problems.js';
import { Waits } from '../http/waits.js';
import { nestLogger } from './logger.js';
import type { Tls } from './settings.js';

const drainMs = 10_000;
const sweepMs = 25;
const maxConnections = 10_000;

export async function listen(
  resources: Resources,
  { host, port, tls }: { host: string; port: number; tls?: Tls },
): Promise<{ url: string; close(): Promise<void> }> {
  const { logger } = resources;
  const adapter = new FastifyAdapter({
    ...(tls && { https: tls }),
    requestTimeout: 120_000,
    return503OnClosing: false,
    // An id that is too long must reach validation, which names the limit.
    routerOptions: { maxParamLength: maxHeaderSize },
    frameworkErrors: (error: Error, _request: FastifyRequest, reply: FastifyReply) => sendFailure(reply, error, logger),
  });
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Nest declares its plain options as a class
  const app = await NestFactory.create<NestFastifyApplication>(AppModule.using(resources), adapter, {
    logger: nestLogger(logger),
    bodyParser: false,
    abortOnError: false,
  });
  const server = app.getHttpServer();
  server.maxConnections = maxConnections;

  const close = async (): Promise<void> => {
    app.get(Waits).endAll();
    // A connection that was busy when closing began would otherwise be kept alive for its next request.
    const sweep = setInterval(() => server.closeIdleConnections(), sweepMs);
    const deadline = setTimeout(() => server.closeAllConnections(), drainMs);
    await adapter.close();
    clearInterval(sweep);
    clearTimeout(deadline);
    await app.close();
  };

  try {
    await app.init();
    await adapter
      .getInstance()
      .listen({ host, port })
      .catch((error: unknown) => {
        throw new SetupError(
          `Runledger cannot listen on ${host}, port ${port}: ${String(error)}. Choose another with --port or --host.`,
        );
      });
  } catch (error) {
    await close();
    throw error;
  }
  const address = server.address();
  if (address === null || typeof address === 'string') throw new Error('The server has no TCP address.');
  if (!tls && !/^(127\.|::1$)/.test(address.address))
    logger.warn('tokens and content cross the network in the clear, unless a proxy adds TLS: see --tls-cert');
  return { url: `${tls ? 'https' : 'http'}://${authorityOf(address)}`, close };
}

/** A server on every address is reached on loopback. */
function authorityOf({ address, port }: AddressInfo): string {
  const host = address === '0.0.0.0' || address === '::' ? '127.0.0.1' : address;
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}
