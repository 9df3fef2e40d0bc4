import { join } from 'node:path';
import { ensureBrowser, NO_BROWSER } from './set-up/browser.js';
import { root } from './set-up/checkout.js';
import { become, setUp } from './set-up/index.js';

// The embedded cluster is itself under test, so its binaries are needed even with TEST_DATABASE_URL.
await setUp({ postgres: true });
if (!ensureBrowser()) console.error(`${NO_BROWSER} They are skipped.`);
await become(join(root, 'node_modules/jest/bin/jest.js'), process.argv.slice(2));
