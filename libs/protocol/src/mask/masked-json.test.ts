import { describe, expect, it } from '@jest/globals';
import { canonicalJson, JsonDepthError } from '../canonical-json.js';
import { parseNdjson } from '../ndjson.js';
import { describeConformance, listConformanceFiles, readConformanceFile } from '../testing/conformance.js';
import { maskedJson } from './masked-json.js';

const token = (letter: string) => `ghp_${letter.repeat(36)}`;

describe('maskedJson', () => {
  it('returns the very value when there is nothing to mask', () => {
    const value = { b: ['the password is wrong', NaN], a: { password: '' } };
    expect(maskedJson(value).value).toBe(value);
    expect(maskedJson(value).json).toBe(canonicalJson(value));
  });

  it('masks at any depth, and leaves the input and everything else as it was', () => {
    const json = `{"__proto__":{"a":["\\u0000\\ud83d ${token('a')}",1]},"z":{"apiKey":"x","password":7}}`;
    const input = JSON.parse(json);
    const masked = maskedJson(input);
    expect(masked.json).toBe(
      '{"__proto__":{"a":["\\u0000\\ud83d [REDACTED]",1]},"z":{"apiKey":"[REDACTED]","password":7}}',
    );
    expect(canonicalJson(masked.value)).toBe(masked.json);
    expect(canonicalJson(input)).toBe(json);
  });

  it('keeps every member when masked keys clash, whatever their order', () => {
    const members = [
      [token('b'), 2],
      ['[REDACTED]', 0],
      [token('a'), 1],
    ];
    const json = '{"[REDACTED]":0,"[REDACTED]#2":1,"[REDACTED]#3":2}';
    expect(maskedJson(Object.fromEntries(members)).json).toBe(json);
    expect(maskedJson(Object.fromEntries(members.reverse())).json).toBe(json);
  });

  it('leaves the kept keys alone, at the top level only', () => {
    const { value } = maskedJson({ runId: token('a'), payload: { runId: token('a') } }, { keep: new Set(['runId']) });
    expect(value).toEqual({ runId: token('a'), payload: { runId: '[REDACTED]' } });
  });

  it('refuses an unknown version, and a value that is too deep', () => {
    expect(() => maskedJson('', { version: 2 })).toThrow('Masker version 2 is unknown');
    expect(() => maskedJson(JSON.parse('['.repeat(65) + ']'.repeat(65)))).toThrow(JsonDepthError);
  });
});

describeConformance('recorded runs and transcripts', () => {
  it('hold nothing to mask', () => {
    const fixtures = listConformanceFiles('paperclip/replay', '.json').map(readConformanceFile);
    const transcripts = listConformanceFiles('agent-transcripts', '.jsonl').map(readConformanceFile);
    const parsed = [
      ...fixtures.map((text) => JSON.parse(text)),
      ...transcripts.map((text) => parseNdjson(text).values),
    ];
    expect([fixtures.length, transcripts.length]).toEqual([8, 5]);
    for (const value of [...fixtures, ...transcripts, ...parsed]) expect(maskedJson(value).value).toEqual(value);
  });
});
