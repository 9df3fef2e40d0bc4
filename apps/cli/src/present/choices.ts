import type { PresentationState, Status } from '@runledger/client';

/** Compiles only when the list names every member of the union. The protocol's own lists would load zod. */
const allOf =
  <Union extends string>() =>
  <const List extends readonly Union[]>(list: [Union] extends [List[number]] ? List : never): List =>
    list;

export const statuses = allOf<Status>()(['todo', 'in_progress', 'in_review', 'blocked', 'done', 'cancelled']);

export const states = allOf<PresentationState>()([
  'working',
  'waiting',
  'waiting_for_user',
  'retry_scheduled',
  'failed',
  'resolved',
]);
