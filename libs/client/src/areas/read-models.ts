import type { readModelRoutes } from '@runledger/protocol/http/read-models.js';
import { Area } from './area.js';

export class ReadModels extends Area implements Record<keyof typeof readModelRoutes, unknown> {}
