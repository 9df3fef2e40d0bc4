import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { createHash } from 'node:crypto';
import { canonicalJson, JsonDepthError } from './canonical-json.js';
import { describeConformance, readConformanceFile } from './testing/conformance.js';

describe('canonicalJson', () => {
  it.each([
    ['{ "b": [2, 1], "a": { "d": null, "c": true } }', '{"a":{"c":true,"d":null},"b":[2,1]}'],
    ['{"2":0,"10":0,"a":0,"B":0,"":0}', '{"":0,"10":0,"2":0,"B":0,"a":0}'],
    ['{"\uff5e":0,"😀":0}', '{"😀":0,"\uff5e":0}'],
    ['[1.0,-0,1e21,1e-7,1e999]', '[1,0,1e+21,1e-7,null]'],
    ['{"\\u0000":"\\uD83D \\u00e9 \\/"}', '{"\\u0000":"\\ud83d é /"}'],
    ['{"toJSON":"kept","__proto__":{"a":[]}}', '{"__proto__":{"a":[]},"toJSON":"kept"}'],
  ])('spells %s as %s', (input, canonical) => {
    expect(canonicalJson(JSON.parse(input))).toBe(canonical);
  });

  it('sorts the keys of a large object', () => {
    const members = Array.from({ length: 50 }, (_, index) => `"k${index + 10}":0`);
    expect(canonicalJson(JSON.parse(`{${members.toReversed()}}`))).toBe(`{${members}}`);
  });

  it('drops an undefined member, and writes null for an undefined element', () => {
    expect(canonicalJson({ a: undefined, b: [undefined] })).toBe('{"b":[null]}');
  });

  it('spells every code unit as JSON.stringify does', () => {
    const units = Array.from({ length: 0x10000 }, (_, unit) => String.fromCharCode(unit));
    expect(units.filter((b) => canonicalJson({ b, a: 0 }) !== JSON.stringify({ a: 0, b }))).toEqual([]);
  });

  it('keeps any value, whatever the order of its keys', () => {
    const reversed = (_: string, item: unknown) =>
      item && typeof item === 'object' && !Array.isArray(item)
        ? Object.fromEntries(Object.entries(item).reverse())
        : item;
    fc.assert(
      fc.property(fc.jsonValue({ maxDepth: 6 }), (value) => {
        const json = JSON.stringify(value);
        expect(JSON.parse(canonicalJson(value))).toEqual(JSON.parse(json));
        expect(canonicalJson(JSON.parse(json, reversed))).toBe(canonicalJson(value));
      }),
    );
  });

  it.each([
    ['[', ']'],
    ['{"a":', '}'],
  ])('allows 64 levels of %s, and no more', (open, close) => {
    const nested = (depth: number) => `${open.repeat(depth)}1${close.repeat(depth)}`;
    expect(canonicalJson(JSON.parse(nested(64)))).toBe(nested(64));
    expect(() => canonicalJson(JSON.parse(nested(65)))).toThrow(JsonDepthError);
    expect(() => canonicalJson(JSON.parse(nested(100_000)))).toThrow(JsonDepthError);
  });

  it('refuses what JSON cannot hold', () => {
    expect(() => canonicalJson({ a: 1n })).toThrow('A bigint has no JSON form');
  });
});

describeConformance("Paperclip's digest vectors", () => {
  it('all match', () => {
    const { vectors } = JSON.parse(readConformanceFile('paperclip/digest-vectors.json'));
    expect(vectors).toHaveLength(18);
    for (const { inputJson, canonical, sha256 } of vectors) {
      const json = canonicalJson(JSON.parse(inputJson));
      expect([json, createHash('sha256').update(json).digest('hex')]).toEqual([canonical, sha256]);
    }
  });
});
