import { join } from 'node:path';
import { root } from './set-up/checkout.js';
import { become, setUp } from './set-up/index.js';

await setUp({ postgres: !process.env.DATABASE_URL });
await become(join(root, 'test/bench/main.js'), process.argv.slice(2));
