import type { RouteName } from '@runledger/protocol';
import { headers as headerNames } from '@runledger/protocol/http/headers.js';
import { localError } from '../error.js';
import { endpoints } from './endpoints.js';

export interface Identity {
  url: string;
  token: string;
  /** The tenant that an admin acts in. Any other token is bound to its own. */
  tenant?: string;
  /** The person whom a service acts for. It is recorded beside the token's own name. */
  onBehalfOf?: string;
}

export interface RequestParts {
  params?: Record<string, string>;
  query?: Record<string, string | number | boolean | undefined>;
  /** A value to send as JSON, or text that is JSON already. */
  body?: object | string;
  idempotencyKey?: string;
  lastEventId?: string;
}

export interface PreparedRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
}

/** Left to fetch, either mistake would give an error that quotes the secret. */
export function checkIdentity({ url, token }: Identity): void {
  if (!/^https?:\/\/[^/@?#]+(\/[^?#]*)?$/i.test(url) || !URL.canParse(url)) {
    throw localError('url_invalid', 'The URL must look like http://127.0.0.1:7433, with no password or query.');
  }
  if (typeof token !== 'string' || !/^[!-~]+$/.test(token)) {
    throw localError('token_invalid', 'The token is missing, or holds a space, a line break or a non-ASCII character.');
  }
}

export function prepare(identity: Identity, name: RouteName, parts: RequestParts): PreparedRequest {
  const [method, template] = endpoints[name];
  const path = template.replace(/:(\w+)/g, (_, param: string) => segment(param, parts.params?.[param]));
  const query = Object.entries(parts.query ?? {})
    .flatMap(([key, value]) => (value === undefined ? [] : [`${key}=${encode(String(value))}`]))
    .join('&');
  const body = typeof parts.body === 'object' ? JSON.stringify(parts.body) : parts.body;

  const headers: Record<string, string> = { authorization: `Bearer ${identity.token}` };
  if (body !== undefined) headers['content-type'] = 'application/json';
  if (identity.tenant !== undefined) headers[headerNames.tenant] = encode(identity.tenant);
  if (identity.onBehalfOf !== undefined) headers[headerNames.onBehalfOf] = encode(identity.onBehalfOf);
  if (parts.idempotencyKey !== undefined) headers[headerNames.idempotencyKey] = encode(parts.idempotencyKey);
  if (parts.lastEventId !== undefined) headers[headerNames.lastEventId] = parts.lastEventId;
  return { url: identity.url.replace(/\/$/, '') + path + (query && `?${query}`), method, headers, body };
}

/** A URL parser would drop these segments, and the request would reach another route. */
function segment(param: string, id: string | undefined): string {
  if (id === undefined || id === '' || id === '.' || id === '..') {
    throw localError('id_invalid', `The ${param} id must not be empty, "." or "..".`);
  }
  return encode(id);
}

function encode(text: string): string {
  if (!text.isWellFormed()) throw localError('id_invalid', `${JSON.stringify(text)} holds a lone surrogate.`);
  return encodeURIComponent(text);
}
