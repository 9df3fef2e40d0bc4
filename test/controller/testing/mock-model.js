// Runs an agent CLI beside a mock of its model's API. It is started in a network namespace that has only loopback.
// The model does what the newest "do:" in the conversation says, and then says a word.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

const [folder, driver, program, ...args] = process.argv.slice(2);
if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('There is more network here than loopback.');

function nextCall(conversation) {
  const order = [...conversation.matchAll(/do: (finish|ask|shell) ([^"\\]+)/g)].at(-1);
  if (!order || /tool_result|function_call_output/.test(conversation.slice(order.index))) return undefined;
  const [, name, words] = order;
  return { name, input: { finish: { summary: words }, ask: { question: words }, shell: { command: words } }[name] };
}

function anthropic(call, id, model) {
  const name = call?.name === 'shell' ? 'Bash' : `mcp__runledger__${call?.name}`;
  const [content_block, delta] = call
    ? [
        { type: 'tool_use', id, name, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(call.input) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text: 'Over.' },
      ];
  const usage = { input_tokens: 10, output_tokens: 1 };
  return [
    { type: 'message_start', message: { id, type: 'message', role: 'assistant', model, content: [], usage } },
    { type: 'content_block_start', index: 0, content_block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 5 } },
    { type: 'message_stop' },
  ];
}

function openai(call, id) {
  const item = call
    ? {
        type: 'function_call',
        call_id: id,
        namespace: 'mcp__runledger',
        name: call.name,
        arguments: JSON.stringify(call.input),
      }
    : { type: 'message', role: 'assistant', id, content: [{ type: 'output_text', text: 'Over.' }] };
  return [
    { type: 'response.created', response: { id } },
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id, usage: { input_tokens: 10, output_tokens: 5, total_tokens: 15 } } },
  ];
}

const server = createServer(async (request, response) => {
  if (!/^\/v1\/(messages|responses)(\?|$)/.test(request.url)) return response.writeHead(404).end();
  const { messages, input, model } = JSON.parse(await text(request));
  const conversation = JSON.stringify(messages ?? input);
  appendFileSync(join(folder, 'requests'), `${JSON.stringify({ pid: process.pid, conversation })}\n`);
  const events = (messages ? anthropic : openai)(nextCall(conversation), `id_${process.hrtime.bigint()}`, model);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  return response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${server.address().port}`;

const provider = `model_providers.mock={name="mock",base_url="${url}/v1",env_key="MOCK_KEY"}`;
const [words, variables] =
  driver === 'claude'
    ? [args, { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'made-up' }]
    : [args.toSpliced(1, 0, '--config=model_provider="mock"', `--config=${provider}`), { MOCK_KEY: 'made-up' }];
const env = { ...process.env, PATH: '/usr/bin:/bin', ...variables };
const [status] = await once(spawn(program, words, { env, stdio: 'inherit' }), 'exit');
process.exit(status ?? 1);
