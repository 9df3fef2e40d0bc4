import { ensureBrowser, NO_BROWSER } from './set-up/browser.js';
import { fail, runOrExit } from './set-up/checkout.js';
import { dependenciesAreCurrent, installDependencies } from './set-up/dependencies.js';
import { buildIsCurrent } from './set-up/fingerprint.js';
import { installPostgres, postgresIsInstalled } from './set-up/postgres.js';

if (!dependenciesAreCurrent()) installDependencies();
if (!buildIsCurrent()) {
  console.error('Building...');
  runOrExit('npm', ['run', '--silent', 'build']);
}
if (process.argv.includes('--postgres') && !(await postgresIsInstalled())) await installPostgres();
if (process.argv.includes('--browser') && !ensureBrowser()) fail(NO_BROWSER);
