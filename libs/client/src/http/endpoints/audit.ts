import type { auditRoutes } from '@runledger/protocol/http/audit.js';
import type { Endpoints } from './endpoint.js';

export const auditEndpoints: Endpoints<typeof auditRoutes> = {};
