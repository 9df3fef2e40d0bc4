import { readdir, readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { consolePath } from '../../http/sessions.js';

const folder = join(import.meta.dirname, '../../../../console/site');
const page = 'index.html';

const mediaTypes: Partial<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

const guards = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors', 'trusted-types'].map((directive) => `${directive} 'none'`),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

type Files = Map<string, { plain: Buffer; gzipped: Buffer }>;

async function readFiles(): Promise<Files> {
  const files: Files = new Map();
  for (const name of [page, ...(await readdir(join(folder, 'assets'))).map((asset) => `assets/${asset}`)]) {
    const plain = await readFile(join(folder, name));
    files.set(name, { plain, gzipped: await promisify(gzip)(plain) });
  }
  return files;
}

/** Serves the built console from memory, so that no part of a request is ever a path on the disk. */
@Injectable()
export class Site implements OnModuleInit {
  private files: Promise<Files> | undefined;

  constructor(private readonly host: HttpAdapterHost<FastifyAdapter>) {}

  onModuleInit(): void {
    const fastify = this.host.httpAdapter.getInstance<FastifyInstance>();
    for (const path of ['/', consolePath.slice(0, -1)]) fastify.get(path, (_, reply) => reply.redirect(consolePath));
    fastify.get(`${consolePath}*`, (request: FastifyRequest<{ Params: { '*': string } }>, reply) =>
      this.send(request.params['*'], request, reply),
    );
  }

  private async send(path: string, request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const name = path.startsWith('assets/') ? path : page;
    const file = (await (this.files ??= readFiles())).get(name);
    if (!file) return reply.code(404).send();
    const takesGzip = request.headers['accept-encoding']?.includes('gzip') === true;
    await reply
      .headers({
        ...guards,
        'content-type': mediaTypes[extname(name)],
        // An asset's name holds its digest.
        'cache-control': name === page ? 'no-cache' : 'max-age=31536000, immutable',
        vary: 'accept-encoding',
        ...(takesGzip && { 'content-encoding': 'gzip' }),
      })
      .send(takesGzip ? file.gzipped : file.plain);
  }
}
