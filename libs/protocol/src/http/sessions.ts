import { z } from 'zod';
import { time } from '../scalars.js';
import { readers, roleSchema, route } from './route.js';

export const sessionRoutes = {
  createSignInLink: route({
    method: 'POST',
    path: '/v1/sign-in-links',
    summary: "A link that signs one browser in to the console, with the rights of the caller's token.",
    roles: readers,
    status: 201,
    response: z.object({ path: z.string().describe("It follows the server's URL."), expiresAt: time }),
  }),
  createSession: route({
    method: 'POST',
    path: '/v1/session',
    summary: "Exchange a token, or a sign-in link's code, for a session. Send either as the bearer token.",
    roles: readers,
    signsIn: true,
    status: 201,
    response: z.object({ token: z.string().describe('A bearer token.'), expiresAt: time }),
  }),
  getSession: route({
    method: 'GET',
    path: '/v1/session',
    summary: 'The token that the caller acts with.',
    roles: readers,
    response: z.object({ id: z.string(), name: z.string().nullable(), role: roleSchema, tenant: z.string() }),
  }),
  endSession: route({
    method: 'DELETE',
    path: '/v1/session',
    summary: "End the caller's session. A token is left as it is.",
    roles: readers,
    response: z.object({ ended: z.boolean() }),
  }),
};
