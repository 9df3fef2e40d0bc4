import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { problemSchema, routes, type Route, type RouteName } from '@runledger/protocol';
import { createParser } from 'eventsource-parser';

export interface Request {
  params?: Record<string, string>;
  query?: Record<string, string | number | boolean>;
  body?: unknown;
  /** Sent as it is, in place of `body`. */
  raw?: string | Uint8Array;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export const unique = (prefix: string) => `${prefix}-${randomUUID().slice(0, 8)}`;
export const range = (count: number, first = 0) => Array.from({ length: count }, (_, index) => first + index);

/** Runs `attempt` until it stops throwing, and otherwise fails as its last try did. */
export async function eventually<Value>(attempt: () => Value | Promise<Value>, limitMs = 45_000): Promise<Value> {
  for (const deadline = Date.now() + limitMs; ; await sleep(50)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Plain HTTP with one token. Unlike the SDK it never resends, and it holds every reply to its route's schema. */
export class Api {
  readonly url: string;
  readonly token: string | undefined;

  constructor({ url, token }: { url: string; token?: string }) {
    this.url = url;
    this.token = token;
  }

  as(token: string | undefined) {
    return new Api({ url: this.url, token });
  }

  at({ url }: { url: string }) {
    return new Api({ url, token: this.token });
  }

  async issue(role: string, more = {}) {
    return this.as((await this.ok('createToken', { body: { role, name: role, ...more } })).token);
  }

  fetch(name: RouteName, { params = {}, query = {}, body, raw, headers, signal }: Request = {}) {
    const { method, path } = routes[name];
    const url = new URL(
      path.replace(/:(\w+)/g, (_, key) => encodeURIComponent(params[key])),
      this.url,
    );
    for (const [key, value] of Object.entries(query)) url.searchParams.set(key, String(value));
    const authorization = this.token === undefined ? {} : { authorization: `Bearer ${this.token}` };
    return fetch(url, { method, headers: { ...authorization, ...headers }, body: raw ?? JSON.stringify(body), signal });
  }

  async call(name: RouteName, request: Request = {}) {
    const route: Route = routes[name];
    const response = await this.fetch(name, request);
    const { status, headers, ok } = response;
    const isJson = /^application\/(problem\+)?json/.test(headers.get('content-type') ?? '');
    if (ok && route.stream) await response.body.cancel();
    const text = ok && route.stream ? '' : await response.text();
    const body = isJson ? JSON.parse(text) : text;
    if (!ok) expect(headers.get('content-type')).toMatch(/^application\/problem\+json/);
    if (isJson) (ok ? route.response : problemSchema).parse(body);
    return { status, headers, text, body, code: ok ? undefined : (body.code as string) };
  }

  async ok(name: RouteName, request?: Request) {
    const { status, body, text } = await this.call(name, request);
    if (status !== ((routes[name] as Route).status ?? 200)) throw new Error(`${name} answered ${status}: ${text}`);
    return body;
  }

  /** Opens a tail, and gathers its records until `close`, or until the server ends it. */
  async tail(request: Request = {}) {
    const closing = new AbortController();
    const response = await this.fetch('tail', { ...request, signal: closing.signal });
    expect(response.status).toBe(200);
    const records = [];
    const parser = createParser({ onEvent: ({ data }) => records.push(JSON.parse(data)) });
    const decoder = new TextDecoder();
    const ended = (async () => {
      for await (const chunk of response.body) parser.feed(decoder.decode(chunk, { stream: true }));
    })().catch(() => undefined);
    return { records, ended, close: () => closing.abort() };
  }
}
