import { describe, expect, it } from '@jest/globals';
import { wayOut } from './way-out.js';

const mirror = (action: string, more = {}) =>
  ({
    status: 'blocked',
    next: { actor: 'user', action },
    presentation: { reason: 'any' },
    retry: { strategy: 'continue' },
    resume: { runId: 'r1', skipped: [] },
    lastRun: { id: 'r2', failure: { code: 'crashed' } },
    ...more,
  }) as Parameters<typeof wayOut>[0];

describe('the way out for a mirror', () => {
  it.each([
    ['retry', {}, /press Retry, which should resume from run r1\.$/],
    ['retry', { resume: { runId: 'r1', skipped: ['r2'] } }, /resume from run r1: .* Upgrade Paperclip/],
    ['retry', { retry: { strategy: 'fresh_session' } }, /No session can be resumed/],
    ['retry', { retry: { strategy: 'finalize_result' } }, /run r2 saved its result, so start no new run/],
    ['attest', {}, /does not show that run r2 has stopped\. It failed with crashed\./],
    ['attest', { presentation: { reason: 'controller_silent' } }, /the lease on run r2 has run out/],
    ['message', {}, /^It is blocked, with no run under way/],
    ['set_status', {}, /^It is blocked\. In Paperclip, set its status/],
    ['finish', { next: { action: 'finish', taskId: 'PAP-2' } }, /once PAP-2 is done/],
    ['finish_run', {}, /Import again/],
    ['none', { next: null }, /^Nothing/],
  ])('tells what to do about %s with %j', (action, more, words) => {
    expect(wayOut(mirror(action, more))).toMatch(words);
  });
});
