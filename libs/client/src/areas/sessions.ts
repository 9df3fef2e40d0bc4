import type { sessionRoutes } from '@runledger/protocol/http/sessions.js';
import { Area } from './area.js';

export class Sessions extends Area implements Record<keyof typeof sessionRoutes, unknown> {}
