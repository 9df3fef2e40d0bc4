import { readFileSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import { defaultPolicy } from './policy.js';
import { reasons, reasonText } from './reasons.js';

const manual = readFileSync(new URL('../../../doc/rules.md', import.meta.url), 'utf8');

/** The first two cells of each row of a section's tables. */
function rows(heading: string): string[][] {
  const section = manual.split(/^## /m).find((text) => text.startsWith(`${heading}\n`)) ?? '';
  return [...section.matchAll(/^\| `(.+?)` +\| (.+?) +\|/gm)].map((row) => row.slice(1));
}

describe('doc/rules.md', () => {
  it('lists every reason code with its sentence', () => {
    expect(Object.fromEntries(rows('Reason codes'))).toEqual(reasons);
  });

  it('lists every policy key with its default', () => {
    const defaults = Object.entries(defaultPolicy).flatMap(([section, keys]) =>
      Object.entries(keys).map(([key, value]) => [`${section}.${key}`, value]),
    );
    expect(rows('Policy').map(([key, value = '']) => [key, JSON.parse(value.slice(1, -1))])).toEqual(defaults);
  });
});

describe('the text of a reason', () => {
  it("is the rule's sentence", () => {
    expect(reasonText('nothing_to_retry')).toBe('The task has no run.');
  });

  it.each(['provider_timeout', 'constructor'])('names %s as a reported failure', (code) => {
    expect(reasonText(code)).toBe(`The run failed with ${code}.`);
  });
});
