import { Readable } from 'node:stream';
import { expect, it } from '@jest/globals';
import { readEvents } from './read-events.js';

/** In chunks of three bytes, which split lines and characters. */
async function read(content: string | Buffer) {
  const bytes = Buffer.from(content);
  const chunks = Array.from({ length: Math.ceil(bytes.length / 3) }, (_, at) => bytes.subarray(at * 3, at * 3 + 3));
  const entries = [];
  for await (const entry of readEvents(Readable.from(chunks))) entries.push(entry);
  return entries;
}

const [a, b] = [{ eventType: 'é😀' }, { eventType: 'b' }];
const fixture = { fixtureVersion: 1, protocolVersion: 3, name: 'N', identity: { issueId: 't' }, events: [a] };
const pretty = (value: unknown) => JSON.stringify(value, null, 2);

it('reads NDJSON with a BOM, CRLF and blank lines, and keeps its line numbers', async () => {
  expect(await read(`\ufeff\r\n${JSON.stringify(a)}\r\n  \r\n${JSON.stringify(b)}`)).toEqual([
    { value: a, place: { line: 2 } },
    { value: b, place: { line: 4 } },
  ]);
});

it('reads one envelope, an array and a fixture', async () => {
  expect(await read(`\ufeff${pretty(a)}`)).toEqual([{ value: a, place: { event: 1 } }]);
  expect(await read(pretty([a, b]))).toEqual([
    { value: a, place: { event: 1 } },
    { value: b, place: { event: 2 } },
  ]);
  expect(await read(JSON.stringify(fixture))).toEqual([
    { value: a, place: { line: 1, event: 1 }, task: { id: 't', title: 'N' } },
  ]);
});

it.each([
  ['{}\n\n{"a":\n{}', 3],
  ['\n{"a":\n{}\n{}', 2],
  ['some words\n{}', 1],
  ['[\n{},\n{"a": nope},\n{}\n]', 3],
  ['[\n{},\n{}\n{}\n]', 4],
  ['{\n"a": 1,\n"b": "open\n"c": 2\n}', 3],
  ['{\n"a": 1,\n"b": [\n\n', 3],
])('names the bad line of %j', async (content, line) => {
  await expect(read(content)).rejects.toMatchObject({ message: `Line ${line} is not valid JSON.`, facts: { line } });
});

it('refuses bytes that are not UTF-8, instead of replacing them', async () => {
  await expect(read(Buffer.from('{}\n{"a":"é"}', 'latin1'))).rejects.toThrow('Line 2 is not UTF-8');
});

it.each([
  [{ protocolVersion: 4 }, "The fixture's protocolVersion is 4. Supported: 1, 2, 3."],
  [{ fixtureVersion: 2 }, "The fixture's fixtureVersion is 2. Supported: 1."],
  [{ fixtureVersion: undefined }, "The fixture's fixtureVersion is missing."],
  [{ identity: { issueId: '..' } }, 'identity.issueId: must not be'],
])('refuses a fixture with %j', async (change, message) => {
  await expect(read(pretty({ ...fixture, ...change }))).rejects.toThrow(message);
});
