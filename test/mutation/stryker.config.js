// Mocha loads the tests once and stops at the first failure, where jest would load every module again for each mutant.
export default {
  mutate: ['libs/domain/src/**/*.ts', '!**/*.test.ts', '!**/testing/**'],
  ignorePatterns: ['/*', '!/package.json', '!/libs', '!/test'],
  testRunner: 'mocha',
  testRunnerNodeArgs: ['--import', './test/mutation/register.js'],
  // The properties are left out: they are random, and a mutant should fall to a test that names the rule.
  mochaOptions: { spec: ['libs/domain/src/*/*.test.ts'] },
  coverageAnalysis: 'perTest',
  concurrency: 1,
  disableTypeChecks: false,
  tempDirName: 'coverage/stryker',
  reporters: ['progress', 'clear-text', 'html', 'json'],
  clearTextReporter: { reportTests: false, reportMutants: false },
  htmlReporter: { fileName: 'coverage/mutation.html' },
  jsonReporter: { fileName: 'coverage/mutation.json' },
  thresholds: { break: 90 },
};
