import type { ResponseOf } from '@runledger/protocol';
import type { sessionRoutes } from '@runledger/protocol/http/sessions.js';
import type { CallOptions } from '../http/transport.js';
import { Area } from './area.js';

export class Sessions extends Area implements Record<keyof typeof sessionRoutes, unknown> {
  createSignInLink(options?: CallOptions): Promise<ResponseOf<'createSignInLink'>> {
    return this.http.call('createSignInLink', options);
  }

  /** This client's token may be the code of a sign-in link, which is then used up. */
  createSession(options?: CallOptions): Promise<ResponseOf<'createSession'>> {
    return this.http.call('createSession', options);
  }

  getSession(options?: CallOptions): Promise<ResponseOf<'getSession'>> {
    return this.http.call('getSession', options);
  }

  endSession(options?: CallOptions): Promise<ResponseOf<'endSession'>> {
    return this.http.call('endSession', options);
  }
}
