import type { readModelRoutes } from '@runledger/protocol/http/read-models.js';
import type { Endpoints } from './endpoint.js';

export const readModelEndpoints: Endpoints<typeof readModelRoutes> = {};
