import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, root, runOrExit } from './set-up/checkout.js';
import { dependenciesAreCurrent, installDependencies } from './set-up/dependencies.js';
import { FINGERPRINT_FILE, fingerprint } from './set-up/fingerprint.js';

if (!dependenciesAreCurrent()) installDependencies();
// Taken first, so that a file edited during the build is built next time.
const sources = fingerprint();
runOrExit(join(root, 'node_modules/.bin/nest'), ['build']);
runOrExit(join(root, 'node_modules/.bin/vite'), ['build', 'apps/console']);
chmodSync(cli, 0o755);
writeFileSync(join(root, FINGERPRINT_FILE), sources);
