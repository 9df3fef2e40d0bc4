import type { routes } from '@runledger/protocol';
import type { Endpoints } from './endpoint.js';
import { auditEndpoints } from './audit.js';
import { historyEndpoints } from './history.js';
import { importEndpoints } from './imports.js';
import { readModelEndpoints } from './read-models.js';
import { sessionEndpoints } from './sessions.js';

export const endpoints: Endpoints<typeof routes> = {
  health: ['GET', '/healthz'],
  ready: ['GET', '/readyz'],
  openApi: ['GET', '/openapi.json'],
  metrics: ['GET', '/metrics'],
  createToken: ['POST', '/v1/tokens'],
  listTokens: ['GET', '/v1/tokens'],
  revokeToken: ['DELETE', '/v1/tokens/:token'],
  getRules: ['GET', '/v1/rules'],
  tail: ['GET', '/v1/events'],
  createWebhook: ['POST', '/v1/webhooks'],
  listWebhooks: ['GET', '/v1/webhooks'],
  removeWebhook: ['DELETE', '/v1/webhooks/:webhook'],
  createTask: ['POST', '/v1/tasks'],
  listTasks: ['GET', '/v1/tasks'],
  stuckCauses: ['GET', '/v1/stuck'],
  getTask: ['GET', '/v1/tasks/:task'],
  editTask: ['PATCH', '/v1/tasks/:task'],
  sendMessage: ['POST', '/v1/tasks/:task/messages'],
  retryTask: ['POST', '/v1/tasks/:task/retry'],
  stopTask: ['POST', '/v1/tasks/:task/stop'],
  pauseTask: ['POST', '/v1/tasks/:task/pause'],
  resumeTask: ['POST', '/v1/tasks/:task/resume'],
  attestStop: ['POST', '/v1/tasks/:task/attest'],
  answerRequest: ['POST', '/v1/tasks/:task/requests/:request'],
  usage: ['GET', '/v1/usage'],
  listWork: ['GET', '/v1/work'],
  startRun: ['POST', '/v1/tasks/:task/runs'],
  heartbeat: ['POST', '/v1/runs/:run/heartbeat'],
  appendEvents: ['POST', '/v1/runs/:run/events'],
  reportFacts: ['POST', '/v1/runs/:run/facts'],
  listRunEvents: ['GET', '/v1/runs/:run/events'],
  getTranscript: ['GET', '/v1/runs/:run/transcript'],
  getTimings: ['GET', '/v1/runs/:run/timings'],
  ...historyEndpoints,
  ...readModelEndpoints,
  ...auditEndpoints,
  ...importEndpoints,
  ...sessionEndpoints,
};
