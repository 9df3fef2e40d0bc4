import type { historyRoutes } from '@runledger/protocol/http/history.js';
import type { Endpoints } from './endpoint.js';

export const historyEndpoints: Endpoints<typeof historyRoutes> = {
  explainTask: ['POST', '/v1/tasks/:task/explain'],
  getCase: ['GET', '/v1/tasks/:task/case'],
  replay: ['GET', '/v1/replay'],
  diffRules: ['POST', '/v1/rules/diff'],
  activateRules: ['POST', '/v1/rules'],
  listRules: ['GET', '/v1/rules/history'],
};
