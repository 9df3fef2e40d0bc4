export const swcOptions = {
  jsc: {
    target: 'es2022',
    parser: { syntax: 'typescript', decorators: true },
    transform: { legacyDecorator: true, decoratorMetadata: true },
  },
};

/** The `paths` of tsconfig.json, as patterns. */
export const aliases = {
  '^@runledger/projections$': 'projections/index.ts',
  '^@runledger/([a-z]+)/(.+)\\.js$': 'libs/$1/src/$2.ts',
  '^@runledger/([a-z]+)$': 'libs/$1/src/index.ts',
};
