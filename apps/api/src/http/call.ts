import type { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { CommandHandler, QueryHandler } from '@nestjs/cqrs';
import { Ledger, type Answer, type Caller, type Tail } from '@runledger/ledger';
import {
  routes,
  type BodyOf,
  type ParamsOf,
  type QueryOf,
  type ResponseOf,
  type Route,
  type RouteName,
} from '@runledger/protocol';

/** An authorised, validated request to a route. It is the command or query that goes on the bus. */
export interface Call<Name extends RouteName> {
  caller: Caller;
  params: ParamsOf<Name>;
  query: QueryOf<Name>;
  /** The items of a batch are left for the write path to check, since it must see them exactly as they were sent. */
  body: (typeof routes)[Name] extends { batch: true } ? unknown[] : BodyOf<Name>;
  lastEventId: string | undefined;
  /** Aborts when the client goes away, the server closes, or `waitMs` has passed. */
  signal: (waitMs?: number) => AbortSignal;
}

/** A route that streams answers with pages of events, and one of NDJSON with its bytes. */
export type Reply<Name extends RouteName> = Promise<
  Answer<
    (typeof routes)[Name] extends { stream: true }
      ? Tail<ResponseOf<Name>>
      : (typeof routes)[Name] extends { text: 'application/x-ndjson' }
        ? Readable
        : ResponseOf<Name>
  >
>;

type Message = new (call: object) => object;
const messages = new Map<string, Message>();

/** The buses tell messages apart by their class, so each route has one. */
export function messageFor(name: string): Message {
  const message =
    messages.get(name) ??
    // eslint-disable-next-line @typescript-eslint/no-extraneous-class -- its identity is all that the bus needs
    class {
      constructor(call: object) {
        Object.assign(this, call);
      }
    };
  messages.set(name, Object.defineProperty(message, 'name', { value: name }));
  return message;
}

export const isQuery = ({ method, reads }: Route): boolean => method === 'GET' || reads === true;

/** Makes a class the handler of a route: of its query if it only reads, and of its command otherwise. */
export const Handles =
  <Name extends RouteName>(name: Name) =>
  (handler: new (...dependencies: never[]) => { execute(call: Call<Name>): Reply<Name> }): void => {
    (isQuery(routes[name]) ? QueryHandler : CommandHandler)(messageFor(name))(handler);
  };

/** Most handlers need the ledger and nothing else. */
@Injectable()
export class LedgerHandler {
  constructor(protected readonly ledger: Ledger) {}
}
