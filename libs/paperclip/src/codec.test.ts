import { describe, expect, it } from '@jest/globals';
import { describeConformance, readConformanceFile } from '@runledger/protocol/testing/conformance.js';
import { decodePayload } from './codec.js';

const marked = (original: unknown) => JSON.stringify({ lossy: true, $paperclipRunEventJsonV1: original });

describe("Paperclip's payload codec", () => {
  it('gives the original, and drops the copy', () => {
    expect(decodePayload(marked('{"text":"a\\u0000b"}'))).toEqual({ text: 'a\0b' });
  });

  it('decodes only once, and only at the top', () => {
    const inner = { $paperclipRunEventJsonV1: '{"a":1}' };
    expect(decodePayload(marked(JSON.stringify(inner)))).toEqual(inner);
    expect(decodePayload(JSON.stringify({ inner }))).toEqual({ inner });
  });

  it.each([7, null, '[1]', 'null', '{"cut'])('cannot read a marker that holds %j', (original) => {
    expect(decodePayload(marked(original))).toBeUndefined();
  });
});

describeConformance("Paperclip's own vectors", () => {
  it('decode to what was written', () => {
    const { codec } = JSON.parse(readConformanceFile('paperclip/digest-vectors.json'));
    expect(codec.length).toBeGreaterThan(0);
    for (const { inputJson, storedJson } of codec) expect(decodePayload(storedJson)).toEqual(JSON.parse(inputJson));
  });
});
