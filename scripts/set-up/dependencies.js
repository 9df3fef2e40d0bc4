import { read, runOrExit } from './checkout.js';

/** Looks at the packages themselves, so that an install the user ran counts too. */
export function dependenciesAreCurrent() {
  // npm writes this last, so an interrupted install lacks it.
  if (read('node_modules/.package-lock.json') === undefined) return false;
  return Object.entries(JSON.parse(read('package-lock.json')).packages)
    .filter(([path]) => path.startsWith('node_modules/'))
    .every(([path, { version, optional, link }]) => {
      const manifest = read(`${path}/package.json`);
      return manifest === undefined ? optional : link || JSON.parse(manifest).version === version;
    });
}

export function installDependencies() {
  console.error('Installing dependencies...');
  // The compiler is a development dependency, which NODE_ENV=production would leave out. No dependency needs a
  // script, and this package's own would come back here.
  runOrExit('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']);
}
