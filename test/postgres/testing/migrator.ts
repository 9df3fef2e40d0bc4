// Connects, then migrates when told to, so that several processes do it at the same moment.
import { once } from 'node:events';
import { createPool, migrate } from '@runledger/postgres';

const [connectionString, component, ...migrations] = process.argv.slice(2);
const pool = createPool({ connectionString }, () => {});
await pool.query('SELECT');
console.log('"ready"');
await once(process.stdin.resume(), 'end');
await migrate(pool, component, migrations);
await pool.end();
