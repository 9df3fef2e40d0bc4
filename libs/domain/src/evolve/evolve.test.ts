import { describe, expect, it } from '@jest/globals';
import { evolve } from './evolve.js';
import { given, running, task } from '../testing/index.js';

describe('evolve', () => {
  it('rejects a record of a run that never started', () => {
    const orphan = given(running).newest('runner.event');
    expect(() => evolve(given(task()).task, orphan)).toThrow(
      'Revision 7 of task t1 belongs to a run that never started.',
    );
  });
});
