import type { ServerResponse } from 'node:http';
import { Webhook } from 'standardwebhooks';
import { mockServer } from '../../../libs/client/src/testing/mock-server.js';

export interface Received {
  id: string;
  type: string;
  timestamp: string;
  data: Record<string, unknown>;
}

/** A status, or nothing when it has used the response itself or leaves the request hanging. */
type Answer = (message: Received, response: ServerResponse) => number | undefined;

/** A server on loopback. `tried` has every message that came, and `accepted` those that were answered with 2xx. */
export async function receiver(answer: Answer = () => 204) {
  const tried: Received[] = [];
  const accepted: Received[] = [];
  const { url, seen, close } = await mockServer(({ body, headers }, response) => {
    const message = { id: headers['webhook-id'], ...JSON.parse(body) };
    tried.push(message);
    const status = answer(message, response);
    if (status === undefined) return;
    if (status < 300) accepted.push(message);
    response.writeHead(status).end();
  });
  /** Throws unless every request so far was signed with the secret. */
  const verify = (secret: string) =>
    seen.map(({ body, headers }) => new Webhook(secret).verify(body, headers as Record<string, string>));
  return { url, seen, tried, accepted, verify, close };
}

export const statuses = (messages: Received[], taskId: string) =>
  messages.filter(({ data }) => data.taskId === taskId).map(({ data }) => data.to);
