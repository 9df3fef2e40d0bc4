import type { importRoutes } from '@runledger/protocol/http/imports.js';
import type { Endpoints } from './endpoint.js';

export const importEndpoints: Endpoints<typeof importRoutes> = {};
