import { fileURLToPath } from 'node:url';

const hooks = fileURLToPath(new URL('../support/typescript/register.js', import.meta.url));
// A scenario that forks passes these on.
process.execArgv.push('--import', hooks);
await import(hooks);
await import('./bench.ts');
