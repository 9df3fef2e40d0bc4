import type { Transport } from '../http/transport.js';

/** The methods of a group of routes, which the client holds as one field. */
export class Area {
  constructor(protected readonly http: Transport) {}
}
