import type { sessionRoutes } from '@runledger/protocol/http/sessions.js';
import type { Endpoints } from './endpoint.js';

export const sessionEndpoints: Endpoints<typeof sessionRoutes> = {
  createSignInLink: ['POST', '/v1/sign-in-links'],
  createSession: ['POST', '/v1/session'],
  getSession: ['GET', '/v1/session'],
  endSession: ['DELETE', '/v1/session'],
};
