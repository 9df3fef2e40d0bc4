import type { auditRoutes } from '@runledger/protocol/http/audit.js';
import type { Endpoints } from './endpoint.js';

export const auditEndpoints: Endpoints<typeof auditRoutes> = {
  getSeal: ['GET', '/v1/seal'],
  seal: ['POST', '/v1/seal'],
  rotateKey: ['POST', '/v1/seal/rotate'],
  exportTenant: ['GET', '/v1/export'],
  exportLog: ['GET', '/v1/log/export'],
  verifyTenant: ['POST', '/v1/verify'],
  verifyLog: ['POST', '/v1/log/verify'],
  backup: ['POST', '/v1/log/backup'],
  releaseTask: ['POST', '/v1/tasks/:task/release'],
  releaseAll: ['POST', '/v1/release'],
  erase: ['POST', '/v1/erasures'],
};
