import type { historyRoutes } from '@runledger/protocol/http/history.js';
import type { Endpoints } from './endpoint.js';

export const historyEndpoints: Endpoints<typeof historyRoutes> = {};
