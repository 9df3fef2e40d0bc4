// Installs the package as users do, from a tarball and from a git URL, and uses each copy outside the checkout.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { root } from '../../scripts/set-up/checkout.js';

const folder = mkdtempSync(join(tmpdir(), 'runledger-install-'));
const run = (cwd, program, args, env = process.env) =>
  execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });

const typedProgram = `
import { Runledger, type TaskView } from 'runledger';
const task: TaskView = await new Runledger({ url: '', token: '' }).getTask('t1');
const usable: boolean = task.resume.usable;
// @ts-expect-error A status is one of six.
const status: 'finished' = task.status;
`;

async function check(name, source) {
  const project = join(folder, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  run(project, 'npm', ['install', '--no-audit', '--no-fund', '--loglevel=error', source]);

  const bin = join(project, 'node_modules/.bin/runledger');
  const examples = join(project, 'node_modules/runledger/doc/examples');
  const env = { PATH: process.env.PATH, HOME: project, RUNLEDGER_POSTGRES_BIN: process.env.RUNLEDGER_POSTGRES_BIN };
  const children = [];
  const start = (...args) =>
    children[children.push(spawn(bin, args, { cwd: project, env, stdio: ['ignore', 'pipe', 2] })) - 1];
  const cli = (...args) => JSON.parse(run(project, bin, [...args, '--json'], env));
  try {
    const demo = start('demo', '--port', '0', '--json');
    const [line] = await Promise.race([once(createInterface(demo.stdout), 'line'), once(demo, 'exit')]);
    const { url, dataDir } = JSON.parse(line);
    assert.equal(cli('explain', 'lost-session').task.resume.runId, 'lost-session-3');

    cli('ingest', join(examples, 'sample-run.ndjson'));
    assert.equal(cli('task', 'show', 'sample-run').status, 'done');

    start('work', '--agent', 'echo', '--', 'cat').stdout.resume();
    cli('task', 'create', 'Say it back', '--id', 'echo', '--assignee', 'echo');
    for (let tries = 0; cli('task', 'show', 'echo').status !== 'done'; await sleep(200)) assert.ok(++tries < 100);

    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text());
    assert.match((await fetch(new URL(script, url))).headers.get('content-type'), /javascript/);

    copyFileSync(join(examples, 'record-run.js'), join(project, 'record-run.js'));
    const server = { RUNLEDGER_URL: url, RUNLEDGER_TOKEN: readFileSync(join(dataDir, 'admin.token'), 'utf8').trim() };
    assert.match(run(project, process.execPath, ['record-run.js'], { ...env, ...server }), / done\n$/);
  } finally {
    for (const child of children.reverse()) if (child.kill()) await once(child, 'exit');
  }

  writeFileSync(join(project, 'typed.ts'), typedProgram);
  const strictly = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022', 'typed.ts'];
  execFileSync(join(root, 'node_modules/.bin/tsc'), strictly, { cwd: project, stdio: 'inherit' });
  console.log(`From the ${name}: demo, ingest, work, the console and the typed SDK all work.`);
}

try {
  const tarball = run(root, 'npm', ['pack', '--silent', '--pack-destination', folder]).trim();
  await check('tarball', join(folder, tarball));
  await check('repository', `git+${pathToFileURL(root)}`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
