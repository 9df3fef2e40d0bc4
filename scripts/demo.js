import { cli } from './set-up/checkout.js';
import { become, setUp } from './set-up/index.js';

await setUp({ postgres: true });
await become(cli, ['demo', ...process.argv.slice(2)]);
