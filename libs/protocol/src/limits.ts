/** Every bound that a caller can meet. This file imports nothing, so the SDK can read it without loading zod. */
export const limits = {
  eventBytes: 1024 * 1024,
  requestBytes: 8 * 1024 * 1024,
  requestEvents: 1000,
  /** Objects and arrays in a request or a page. Parsed, each takes twenty times the room of its brackets. */
  containers: 1024 * 1024,
  /** What a client should send at once: so few bytes cannot hold too many containers. */
  batchBytes: 2 * 1024 * 1024,
  /** In a body other than a batch of events or facts. */
  bodyValues: 20_000,
  policyLength: 64 * 1024,
  jsonDepth: 64,
  idLength: 240,
  titleLength: 500,
  textLength: 256 * 1024,
  dependencies: 100,
  criteria: 100,
  taskDepth: 32,
  pageItems: 1000,
  timelineItems: 2000,
  pageBytes: 8 * 1024 * 1024,
  waitMs: 60_000,
} as const;
