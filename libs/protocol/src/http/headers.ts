/** Request headers besides Authorization. Tenant and on-behalf-of values are percent-encoded, since ids are any text. */
export const headers = {
  /** The tenant that an admin acts in. Any other token is bound to its own. */
  tenant: 'runledger-tenant',
  onBehalfOf: 'runledger-on-behalf-of',
  idempotencyKey: 'idempotency-key',
  lastEventId: 'last-event-id',
} as const;
