import { text } from 'node:stream/consumers';
import { markerVariable } from '../processes/family.js';
import { ownIdentity } from '../processes/identity.js';
import { RunnerFolder } from './folder.js';
import { Runner } from './runner.js';

const [path] = process.argv.slice(2);
const marker = process.env[markerVariable];
if (path === undefined || marker === undefined) throw new Error('The runner is started by `runledger work`.');

// No line means that the controller died before it could note who this process is.
if ((await text(process.stdin)) !== '') await new Runner(new RunnerFolder(path), { ...ownIdentity(), marker }).run();
