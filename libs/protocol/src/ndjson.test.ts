import { describe, expect, it } from '@jest/globals';
import { NdjsonError, parseNdjson } from './ndjson.js';

describe('parseNdjson', () => {
  it.each([
    ['', [], []],
    ['{"a":1}\nnull', [{ a: 1 }, null], [1, 2]],
    ['\r\n1\r\n \t\r\n\n2\r\n', [1, 2], [2, 5]],
    ['"a\u2028b\\n"\n', ['a\u2028b\n'], [1]],
  ])('reads %j', (text, values, lines) => {
    expect(parseNdjson(text)).toEqual({ values, lines });
  });

  it('names the first bad line, without quoting it', () => {
    const parse = () => parseNdjson('1\n\n{"password":\n{');
    expect(parse).toThrow(NdjsonError);
    expect(parse).toThrow(expect.objectContaining({ line: 3, message: 'Line 3 is not valid JSON' }));
  });
});
