import { availableParallelism } from 'node:os';
import { aliases, swcOptions } from './test/support/typescript/options.js';

// Fastify's packages require() these ES modules, which jest can do only from Node 24.9.
const esmOnly = '(path-to-regexp|content-disposition|cookie)';
const canRequireEsm = process.versions.node.localeCompare('24.9', 'en', { numeric: true }) >= 0;

const shared = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: {
    '\\.ts$': ['@swc/jest', swcOptions],
    ...(canRequireEsm ? {} : { [`/node_modules/${esmOnly}/.+\\.js$`]: '<rootDir>/test/support/jest/to-commonjs.cjs' }),
  },
  transformIgnorePatterns: [`/node_modules/(?!(.+/)?${esmOnly}/)`],
  moduleNameMapper: {
    ...Object.fromEntries(Object.entries(aliases).map(([alias, target]) => [alias, `<rootDir>/${target}`])),
    '^(\\.{1,2}/.*)\\.js$': ['$1.js', '$1.ts'],
  },
  modulePathIgnorePatterns: ['<rootDir>/dist/', '<rootDir>/\\.runledger/'],
};

const pureLibraries = 'libs/(domain|protocol)/';

/** Needs no database, so a run of these alone starts none. */
export const pure = { ...shared, displayName: 'pure', testRegex: `/${pureLibraries}.+\\.test\\.ts$` };

const postgres = {
  ...shared,
  displayName: 'postgres',
  testRegex: '\\.test\\.ts$',
  testPathIgnorePatterns: ['/node_modules/', `/${pureLibraries}`],
  globalSetup: '<rootDir>/test/support/jest/global-setup.js',
  globalTeardown: '<rootDir>/test/support/jest/global-teardown.js',
};

// Most tests spend much of their time waiting for processes, so there are more workers than cores.
export default {
  projects: [pure, postgres],
  testTimeout: 120_000,
  maxWorkers: Math.min(8, availableParallelism() + 1),
};
