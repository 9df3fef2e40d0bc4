import type { ResponseOf, RouteName } from '@runledger/protocol';
import type { RunledgerError } from '../error.js';
import { answerError, networkCause, parseJson, unreachable } from './failure.js';
import { checkIdentity, type Identity, prepare, type PreparedRequest, type RequestParts } from './request.js';
import { backoffMs, retryAfterMs, sleep, Watchdog } from './waiting.js';

export interface CallOptions {
  signal?: AbortSignal;
  /** How long one try may take. A long poll's waitMs is added to it. Default 30 s. */
  timeoutMs?: number;
  /** How long after its first failure a request is still tried again. 0 tries once. Default 60 s. */
  retryMs?: number;
}

export interface ClientOptions extends Identity, Omit<CallOptions, 'signal'> {
  /** False gives up at once on a server that has never answered this client and cannot be reached. Default true. */
  waitForServer?: boolean;
}

export interface Call extends RequestParts, CallOptions {
  waitMs?: number;
}

export interface OpenStream {
  body: ReadableStream<Uint8Array>;
  watchdog: Watchdog;
}

type Outcome<Value> = { value: Value } | { error: RunledgerError; retry: boolean; afterMs: number };

/** These take no key, so a second try after a lost reply would make a second one. */
const unrepeatable = new Set<RouteName>(['createToken', 'createWebhook']);
const busy = new Set([408, 429, 502, 503, 504]);
const lostReply = new Set(['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET']);

export class Transport {
  // Private to the language, so that logging a client does not print its token.
  readonly #options: ClientOptions;
  #answered = false;

  constructor(options: ClientOptions) {
    checkIdentity(options);
    this.#options = options;
  }

  withToken(token: string): Transport {
    const transport = new Transport({ ...this.#options, token, onBehalfOf: undefined });
    transport.#answered = this.#answered;
    return transport;
  }

  call<Name extends RouteName>(name: Name, call: Call = {}): Promise<ResponseOf<Name>> {
    return this.#send(name, call, async (response, watchdog) => {
      const answer = parseJson(await response.text());
      watchdog.release();
      // The one place where the server is trusted to keep to its schemas: checking them here would load zod.
      return answer as ResponseOf<Name> | undefined;
    });
  }

  /** The caller releases the watchdog when it has done with the stream. */
  open(name: RouteName, call: Call, mediaType = 'text/event-stream'): Promise<OpenStream> {
    return this.#send(name, call, async ({ body, headers }, watchdog) => {
      if (body && headers.get('content-type')?.startsWith(mediaType)) return { body, watchdog };
      await body?.cancel();
      return undefined;
    });
  }

  async #send<Value>(name: RouteName, call: Call, read: Reader<Value>): Promise<Value> {
    const request = prepare(this.#options, name, call);
    const timeoutMs = (call.timeoutMs ?? this.#options.timeoutMs ?? 30_000) + (call.waitMs ?? 0);
    let deadline: number | undefined;
    for (let failures = 0; ; failures++) {
      call.signal?.throwIfAborted();
      const watchdog = new Watchdog(call.signal);
      const outcome = await watchdog.within(timeoutMs, this.#tryOnce(request, watchdog, read));
      if ('value' in outcome) return outcome.value;
      watchdog.release();
      call.signal?.throwIfAborted();

      deadline ??= Date.now() + (call.retryMs ?? this.#options.retryMs ?? 60_000);
      const delayMs = outcome.afterMs + backoffMs(failures);
      const safe = !unrepeatable.has(name) || outcome.error.status === 429;
      if (!outcome.retry || !safe || Date.now() + delayMs > deadline) throw outcome.error;
      await sleep(delayMs, call.signal);
    }
  }

  async #tryOnce<Value>(request: PreparedRequest, watchdog: Watchdog, read: Reader<Value>): Promise<Outcome<Value>> {
    const { url, ...init } = request;
    try {
      // Following a redirect would turn a POST into a GET, and report a write that never happened.
      const response = await fetch(url, { ...init, redirect: 'manual', signal: watchdog.signal });
      this.#answered = true;
      const value = response.ok ? await read(response, watchdog) : undefined;
      if (value !== undefined) return { value };
      const error = answerError(url, response.status, response.ok ? '' : await response.text());
      return { error, retry: busy.has(response.status), afterMs: retryAfterMs(response) };
    } catch (cause) {
      const retry = this.#options.waitForServer !== false || this.#answered || lostReply.has(networkCause(cause));
      return { error: unreachable(url, cause), retry, afterMs: 0 };
    }
  }
}

/** Reads a successful answer. Undefined means that it is not one of the ledger's. */
type Reader<Value> = (response: Response, watchdog: Watchdog) => Promise<Value | undefined>;
