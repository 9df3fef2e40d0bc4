import type { sessionRoutes } from '@runledger/protocol/http/sessions.js';
import type { Endpoints } from './endpoint.js';

export const sessionEndpoints: Endpoints<typeof sessionRoutes> = {};
