import type { ImportRecord, importRoutes, QueryOf, ResponseOf } from '@runledger/protocol';
import type { CallOptions } from '../http/transport.js';
import { Area } from './area.js';

export class Imports extends Area implements Record<keyof typeof importRoutes, unknown> {
  listMirrors(query?: QueryOf<'listMirrors'>, options?: CallOptions): Promise<ResponseOf<'listMirrors'>> {
    return this.http.call('listMirrors', { ...options, query });
  }

  findHoldings(tasks: string[], options?: CallOptions): Promise<ResponseOf<'findHoldings'>> {
    return this.http.call('findHoldings', { ...options, body: { tasks } });
  }

  /** Takes the records, or a JSON array of them. */
  importRecords(records: ImportRecord[] | string, options?: CallOptions): Promise<ResponseOf<'importRecords'>> {
    return this.http.call('importRecords', { ...options, body: records });
  }
}
