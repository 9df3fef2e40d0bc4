import { describe, expect, it } from '@jest/globals';
import { canonicalJson } from '@runledger/protocol';
import { chainRecord, sha256Hex, verifyRecord } from './chain.js';
import { header } from './testing/records.js';

const previous = 'ab'.repeat(32);

// Computed apart from this code, with Python's hashlib. If it fails, the format has changed.
const vector = {
  format: 1,
  header: header('task-default/t1', 1),
  data: { n: 1 },
  content: { salt: '000102030405060708090a0b0c0d0e0f', text: '{"text":"é"}' },
  commitment: '3fccb0d547e467d597130be9e15abc7062b61823a7523d5c2f8d3966aededf45',
  hash: '55e531ddee2dbfe391e726b9fe7b67727f18a8bb9c0819252d9ffcb0bbc220d6',
};

describe('verifyRecord', () => {
  it('accepts the fixed vector, also once erased, and only after its own predecessor', () => {
    expect(verifyRecord(previous, vector)).toBe(true);
    expect(verifyRecord(previous, { ...vector, content: null })).toBe(true);
    expect(verifyRecord('cd'.repeat(32), vector)).toBe(false);
  });

  it.each([
    { format: 2 },
    { header: header('task-default/t1', 2) },
    { data: { n: 2 } },
    { data: null },
    { content: { ...vector.content, text: '{"text":"e"}' } },
    { content: { ...vector.content, salt: 'ff'.repeat(16) } },
    { content: { ...vector.content, salt: `${vector.content.salt}00` } },
    { content: null, commitment: null },
    { hash: previous },
  ])('notices %j', (change) => {
    expect(verifyRecord(previous, { ...vector, ...change })).toBe(false);
  });
});

describe('chainRecord', () => {
  it('makes a record that verifies, with a new salt each time', () => {
    const records = Array.from({ length: 3000 }, () => chainRecord(previous, vector.header, { n: 1 }, '"same"'));
    expect(records.filter((record) => !verifyRecord(previous, { ...record, format: 1 }))).toEqual([]);
    expect(new Set(records.map(({ content }) => content?.salt)).size).toBe(3000);
  });

  it('hashes nulls for a record without data or content', () => {
    expect(chainRecord(previous, vector.header, null, null)).toEqual({
      header: vector.header,
      headerJson: canonicalJson(vector.header),
      data: null,
      dataJson: null,
      content: null,
      commitment: null,
      hash: sha256Hex(canonicalJson([1, previous, vector.header, null, null])),
    });
  });
});
