import type { historyRoutes } from '@runledger/protocol/http/history.js';
import { Area } from './area.js';

export class History extends Area implements Record<keyof typeof historyRoutes, unknown> {}
