import { cli } from './set-up/checkout.js';
import { become, setUp } from './set-up/index.js';

const flags = process.argv.slice(2);
const wantsHelp = flags.includes('--help') || flags.includes('-h');

await setUp({ postgres: !process.env.DATABASE_URL && !wantsHelp });
await become(cli, ['serve', ...flags]);
