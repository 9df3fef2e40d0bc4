import type { readModelRoutes } from '@runledger/protocol/http/read-models.js';
import type { Endpoints } from './endpoint.js';

export const readModelEndpoints: Endpoints<typeof readModelRoutes> = {
  listReadModels: ['GET', '/v1/read-models'],
  rebuild: ['POST', '/v1/rebuilds'],
  reprojectTask: ['POST', '/v1/tasks/:task/reproject'],
};
