import type { importRoutes } from '@runledger/protocol/http/imports.js';
import type { Endpoints } from './endpoint.js';

export const importEndpoints: Endpoints<typeof importRoutes> = {
  listMirrors: ['GET', '/v1/imports'],
  findHoldings: ['POST', '/v1/imports/holdings'],
  importRecords: ['POST', '/v1/imports/paperclip'],
};
