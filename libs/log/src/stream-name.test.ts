import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { parseStreamName, streamName } from './stream-name.js';

describe('streamName', () => {
  it.each([
    [[], 'task'],
    [[''], 'task-'],
    [['default', 'ENG-1'], 'task-default/ENG-1'],
    [['a/b', '$%é\0'], 'task-a%2Fb/%24%25%C3%A9%00'],
  ])('spells %j as %s', (ids, name) => {
    expect(streamName('task', ...ids)).toBe(name);
    expect(parseStreamName(name)).toEqual({ kind: 'task', ids });
  });

  it('can always be parsed back, so no two names collide', () => {
    const id = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...'/-%2F') }));
    fc.assert(
      fc.property(fc.array(id), (ids) => {
        expect(parseStreamName(streamName('run', ...ids))).toEqual({ kind: 'run', ids });
      }),
    );
  });

  it.each(['', '$all', 'two-words'])('refuses the kind %j', (kind) => {
    expect(() => streamName(kind)).toThrow("A stream's kind must be one word");
  });
});
