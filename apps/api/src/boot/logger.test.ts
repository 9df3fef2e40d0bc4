import { expect, it } from '@jest/globals';
import { describeError } from './logger.js';

it("logs an error's cause, and of neither the row that failed", () => {
  const cause = Object.assign(new Error('Refused'), { code: '23514', detail: 'Failing row contains (a secret)' });
  const logged = describeError(new Error('The timer failed.', { cause }));
  expect(logged).toMatchObject({ message: 'The timer failed.', cause: { code: '23514', message: 'Refused' } });
  expect(JSON.stringify(logged)).not.toContain('a secret');
});
