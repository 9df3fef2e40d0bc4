import type { z } from 'zod';
import { auditRoutes } from './audit.js';
import { historyRoutes } from './history.js';
import { importRoutes } from './imports.js';
import { readModelRoutes } from './read-models.js';
import { sessionRoutes } from './sessions.js';
import { runRoutes } from './runs.js';
import { serviceRoutes } from './service.js';
import { taskRoutes } from './tasks.js';

export const coreRoutes = { ...serviceRoutes, ...taskRoutes, ...runRoutes };

/** The whole HTTP interface. Routing, roles, validation, OpenAPI and the SDK's types all come from this table. */
export const routes = {
  ...coreRoutes,
  ...historyRoutes,
  ...readModelRoutes,
  ...auditRoutes,
  ...importRoutes,
  ...sessionRoutes,
};

export type RouteName = keyof typeof routes;
type Part<Name extends RouteName, Key extends string> =
  (typeof routes)[Name] extends Record<Key, infer Schema> ? Schema : never;

/** As a caller writes it, before defaults are applied. */
export type BodyInput<Name extends RouteName> = z.input<Part<Name, 'body'>>;
export type BodyOf<Name extends RouteName> = z.output<Part<Name, 'body'>>;
export type QueryOf<Name extends RouteName> = z.output<Part<Name, 'query'>>;
export type ParamsOf<Name extends RouteName> = z.output<Part<Name, 'params'>>;
export type ResponseOf<Name extends RouteName> = z.output<Part<Name, 'response'>>;
