import { readFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { createProgram } from '../../apps/cli/src/program.js';
import { mockServer, refuse } from '../../libs/client/src/testing/mock-server.js';
import { user } from './testing/cli.js';

function* everyCommand(command: CommandUnknownOpts, path = 'runledger'): Generator<[string, CommandUnknownOpts]> {
  yield [path, command];
  for (const member of command.commands) yield* everyCommand(member, `${path} ${member.name()}`);
}

it.each([...everyCommand(createProgram())])('%s has an example, and takes --json or has commands', (path, command) => {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  expect(help).toContain(`Example:\n  ${path}`);
  expect(help).toMatch(command.commands.length > 0 ? /^Commands:/m : /^ {2}--json /m);
});

it('lists every command in the manual', () => {
  const table = readFileSync('doc/cli.md', 'utf8').split('\n## ')[0];
  const names = [...everyCommand(createProgram())].flatMap(([path, { commands }]) =>
    commands.length > 0 ? [] : path.slice('runledger '.length),
  );
  expect(names.filter((name) => !new RegExp(`\`${name}[ \`]`).test(table))).toEqual([]);
});

it.each([
  [['--help'], 0],
  [['task', 'show', '--help'], 0],
  [[], 2],
  [['task'], 2],
  [['task', 'show'], 2],
  [['task', 'edit', 't'], 2],
  [['task', 'answer', 't', '--approve', '--deny'], 2],
  [['tasks', '--limit', '0'], 2],
  [['tasks', '--status', '\x1b[2J'], 2],
  [['usage', '--from', '2027-02-30'], 2],
  [['usage', '--csv', '--json'], 2],
])('%j ends with status %d', async (args, expected) => {
  const { status, stdout, stderr } = await user().run(args);
  expect([status, expected === 0 ? stderr : stdout]).toEqual([expected, '']);
  expect(stderr).not.toContain('\x1b');
});

async function against(handler: Parameters<typeof mockServer>[0]) {
  return user({ RUNLEDGER_URL: (await mockServer(handler)).url, RUNLEDGER_TOKEN: 'mine' });
}

it('prints a refusal on one line, and under --json as its problem document too', async () => {
  const me = await against((_, response) => refuse(response, 409, 'a\n\x1b[2J'));
  const stderr = 'error: It is a\\n\\u001b[2J. (a\\n\\u001b[2J)\n';
  expect(await me.run(['task', 'stop', 't'])).toEqual({ status: 1, stdout: '', stderr });
  const { stdout } = await me.run(['task', 'stop', 't', '--json']);
  expect(JSON.parse(stdout)).toMatchObject({ status: 409, code: 'a\n\x1b[2J' });
});

it('ends quietly when its reader has gone', async () => {
  const me = await against((_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const timer = setInterval(() => response.write('id: 1\ndata: {"type":"x"}\n\n'), 5);
    response.on('close', () => clearInterval(timer));
  });
  expect(await me.shell('runledger tail --json | head -1')).toEqual({
    status: 0,
    stdout: '{"type":"x"}\n',
    stderr: '',
  });
});

it('loads neither zod nor server code for a read', async () => {
  const me = await against(() => ({ items: [], nextCursor: null }));
  me.file(
    'hooks.mjs',
    `export function load(url, context, next) {
      if (/node_modules.(zod|pg|@nestjs)|apps.api/.test(url)) throw new Error('Loaded ' + url);
      return next(url, context);
    }`,
  );
  me.file('register.mjs', "import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);");
  const env = { NODE_OPTIONS: '--import ./register.mjs' };
  expect(await me.run(['tasks'], { env })).toMatchObject({ status: 0, stdout: 'No task was found.\n' });
  expect((await me.run(['ingest', '-'], { env })).stderr).toMatch(/Loaded .*zod/);
});
