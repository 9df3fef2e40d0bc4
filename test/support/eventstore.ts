// `npm run test:eventstore`: the tests, with every server's log in EVENTSTORE_URL, or else in a stand-in.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { StandIn } from '../../libs/log/src/eventstore/testing/stand-in.js';

const standIn = process.env.EVENTSTORE_URL ? undefined : await StandIn.start();
console.error(standIn ? 'Testing against a stand-in for EventStoreDB.' : 'Testing against EVENTSTORE_URL.');

const args = process.argv.slice(2);
const env = { ...process.env, EVENTSTORE_URL: standIn?.url ?? process.env.EVENTSTORE_URL };
const [code] = await once(spawn('npm', ['run', '--silent', 'jest', '--', ...args], { env, stdio: 'inherit' }), 'exit');
standIn?.stop();
process.exitCode = code ?? 1;
