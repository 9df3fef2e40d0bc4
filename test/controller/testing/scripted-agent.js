// Stands in for Claude Code: it speaks the same stream, and follows the last line of its prompt that holds "do:".
// A fresh session starts that script from the top, so work that is repeated shows twice in the file `effects`.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, renameSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const [folder, ...args] = process.argv.slice(2);
const option = (name) => args.find((arg) => arg.startsWith(`--${name}=`))?.slice(name.length + 3);
const note = (file, line) => appendFileSync(join(folder, file), `${line}\n`);
const id = option('resume') ?? randomUUID();
const print = (line) => writeSync(1, `${JSON.stringify({ ...line, session_id: id, uuid: randomUUID() })}\n`);
const message = (type, block, more) => print({ type, message: { model: 'scripted', content: [block] }, ...more });

const file = join(folder, `session-${id}`);
if (option('resume') && !existsSync(file)) {
  print({ type: 'result', subtype: 'error_during_execution', is_error: true, errors: ['No conversation found'] });
  process.exit(1);
}
const session = option('resume') ? JSON.parse(readFileSync(file, 'utf8')) : { turns: 0 };
function save() {
  writeFileSync(`${file}.new`, JSON.stringify(session));
  renameSync(`${file}.new`, file);
}

async function tool(name, input, work) {
  const call = randomUUID();
  message('assistant', { type: 'tool_use', id: call, name, input });
  message('user', { type: 'tool_result', tool_use_id: call, content: await work() });
}

async function callBridge(name, input) {
  const { command, args } = JSON.parse(readFileSync(option('mcp-config'), 'utf8')).mcpServers.runledger;
  // Starting the bridge costs more than all the rest of a turn, so tests of other things write its line themselves.
  if (!process.env.REAL_BRIDGE) return appendFileSync(args[1], `${JSON.stringify({ ...input, tool: name })}\n`);
  const bridge = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const send = (body) => bridge.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...body })}\n`);
  const clientInfo = { name: 'scripted', version: '1' };
  send({ id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } });
  send({ method: 'notifications/initialized' });
  send({ id: 2, method: 'tools/call', params: { name, arguments: input } });
  for await (const line of createInterface(bridge.stdout)) {
    if (JSON.parse(line).id !== 2) continue;
    bridge.stdin.end();
    return JSON.parse(line).result.content;
  }
}

const bridged = (name, input) => tool(`mcp__runledger__${name}`, input, () => callBridge(name, input));
async function wait(gate) {
  note('reached', gate);
  while (!existsSync(join(folder, `open-${gate}`))) await sleep(20);
}

const steps = {
  say(text, done) {
    message('assistant', { type: 'text', text });
    note('said', text);
    done();
  },
  type: (text) => print({ type: 'stream_event', event: { type: 'content_block_delta', delta: { text } } }),
  wait,
  later: (gate) => void wait(gate).then(() => print({ type: 'system', subtype: 'init' })),
  sleep: (ms) => sleep(Number(ms)),
  act: (words, done) =>
    tool('Bash', { command: words }, async () => {
      const [name, then] = words.split(' ');
      note('effects', name);
      if (then) await (/^\d+$/.test(then) ? sleep(Number(then)) : wait(then));
      done();
      return 'ok';
    }),
  daemon() {
    const idle = ['-e', 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1000)', folder];
    spawn(process.execPath, idle, { detached: true, stdio: 'ignore' }).unref();
  },
  refresh: (text) => writeFileSync(join(process.env.CLAUDE_CONFIG_DIR, '.credentials.json'), text),
  finish: (summary) => bridged('finish', { summary }),
  ask: (question) => bridged('ask', { question }),
  block: (reason) => bridged('block', { reason, unblockAction: `Fix: ${reason}` }),
  fail(error) {
    message('assistant', { type: 'text', text: error }, { error });
    print({ type: 'result', subtype: 'success', is_error: true, result: error });
    process.exit(1);
  },
};

for await (const line of createInterface(process.stdin)) {
  const prompt = JSON.parse(line).message.content;
  const { pid, ppid: runner, env } = process;
  note('turns', JSON.stringify({ pid, runner, session: id, prompt, args, cwd: process.cwd(), env }));
  print({ type: 'system', subtype: 'init', model: 'scripted' });
  const script = [...prompt.matchAll(/do: (.*)/g)].at(-1)?.[1] ?? session.script;
  if (script !== session.script) Object.assign(session, { script, next: 0 });
  save();
  for (const [index, step] of script.split('; ').entries()) {
    const [, name, words] = /^(\w+) ?(.*)$/.exec(step);
    const done = () => ((session.next = index + 1), save());
    if (index >= session.next) await steps[name](words, done);
  }
  session.turns++;
  save();
  const modelUsage = { scripted: { inputTokens: 100 * session.turns, outputTokens: 10 * session.turns } };
  print({ type: 'result', subtype: 'success', is_error: false, result: 'The turn is over.', modelUsage });
}
