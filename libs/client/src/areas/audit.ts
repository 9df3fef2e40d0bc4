import type { auditRoutes } from '@runledger/protocol/http/audit.js';
import { Area } from './area.js';

export class Audit extends Area implements Record<keyof typeof auditRoutes, unknown> {}
