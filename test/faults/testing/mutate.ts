import fc from 'fast-check';

/** Fixed, so that a failure can be repeated. Set these to search further. */
export const search = {
  seed: Number(process.env.RUNLEDGER_FUZZ_SEED ?? 1),
  scale: Number(process.env.RUNLEDGER_FUZZ_SCALE ?? 1),
};

const awkward = [
  ...[
    '',
    ' ',
    '\0',
    '\ud800',
    '__proto__',
    'constructor',
    '.',
    '..',
    '%',
    '\\',
    "'",
    'x'.repeat(241),
    '0000-00-00T00:00:00Z',
  ],
  ...['0000-01-01T00:00:00+23:59', '9999-12-31T23:59:59-23:59', '0000-01-01', `ghp_${'a'.repeat(36)}`],
  ...[
    0,
    -1,
    0.5,
    2 ** 31,
    2 ** 53 - 1,
    2 ** 53,
    1e308,
    null,
    true,
    [],
    {},
    [[]],
    [null],
    { toJSON: 1, toString: 1, length: -1 },
  ],
];
const anyValue = fc.oneof(
  { arbitrary: fc.constantFrom(...awkward), weight: 3 },
  fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' }),
);

function placesIn(value): [holder: object, key: string][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key] as [object, string], ...placesIn(value[key])]);
}

/** Changes that replace or remove a few members of a value, at any depth. */
export const valueChanges = fc
  .array(fc.tuple(fc.nat(), fc.option(anyValue, { nil: undefined })), { minLength: 1, maxLength: 2 })
  .map((changes) => <Value>(original: Value): Value => {
    const copy = JSON.parse(JSON.stringify(original));
    for (const [pick, value] of changes) {
      const places = placesIn(copy);
      if (places.length === 0) break;
      const [holder, key] = places[pick % places.length];
      holder[key] = value === undefined ? undefined : JSON.parse(JSON.stringify(value));
    }
    return copy;
  });

const splinters = fc.oneof(
  fc
    .constantFrom(...'{}[]",:\\\n\r\0 -&*!|>?#', '\\u', '\ufeff', '---\n', '<<: ', '*a', '&a ', '!!binary ')
    .map((text) => Buffer.from(text)),
  fc.uint8Array({ maxLength: 4 }),
);

/** Changes that cut a few bytes out of a text, and put others in. */
export const byteChanges = fc.array(fc.tuple(fc.nat(), fc.nat(12), splinters), { minLength: 1, maxLength: 3 }).map(
  (changes) => (text: string) =>
    changes.reduce((bytes, [pick, cut, splinter]) => {
      const at = pick % (bytes.length + 1);
      return Buffer.concat([bytes.subarray(0, at), splinter, bytes.subarray(at + cut)]);
    }, Buffer.from(text)),
);

export const samples = <Value>(arbitrary: fc.Arbitrary<Value>, count: number) =>
  fc.sample(arbitrary, { seed: search.seed, numRuns: count * search.scale, unbiased: true });
