import type { importRoutes } from '@runledger/protocol/http/imports.js';
import { Area } from './area.js';

export class Imports extends Area implements Record<keyof typeof importRoutes, unknown> {}
