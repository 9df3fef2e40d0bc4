import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { runCase } from '@runledger/history';

// These were saved from the demo with `case save`. A change that fails one needs a policy key or a new engine version.
const folder = 'test/golden';
const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.case.json'));

it.each(files)('%s gives the answers that it was saved with, and its decisions replay', (file) => {
  const saved = JSON.parse(readFileSync(join(folder, file), 'utf8'));
  expect([saved.expect.replays, runCase(saved)]).toEqual([true, []]);
});
