import { bridgeName, bridgeTools } from '../bridge/calls.js';
import type { Driver, Permissions } from './driver.js';
import { amount, contentText, fields, type Fields, list, text } from './fields.js';
import { JsonLines, sessionMissing } from './json-lines.js';
import type { Exit, Failure, Verdict } from './translator.js';
import { WholeLines } from './whole-lines.js';

const modes: Record<Permissions, string> = { conservative: 'dontAsk', edit: 'acceptEdits', full: 'bypassPermissions' };
/** From Claude Code's name of each bridge tool to the ledger's. */
const bridged = new Map(bridgeTools.map((tool) => [`mcp__${bridgeName}__${tool}`, `${bridgeName}_${tool}`]));

const failures = new Map<string | undefined, Failure>([
  ['authentication_failed', { code: 'native_provider_auth_failed', retryable: false }],
  ['billing_error', { code: 'native_provider_usage_limit', retryable: false }],
  ['model_not_found', { code: 'native_provider_model_rejected', retryable: false }],
  ['rate_limit', { code: 'native_provider_rate_limited', retryable: true }],
  ['overloaded', { code: 'native_provider_unavailable', retryable: true }],
  ['server_error', { code: 'native_provider_unavailable', retryable: true }],
  ['error_max_turns', { code: 'native_provider_turn_limit', retryable: false }],
  ['error_max_budget_usd', { code: 'native_provider_usage_limit', retryable: false }],
]);

export const claude: Driver = {
  args: ({ program, resume }, bridge) => [
    ...['--print', '--verbose', '--input-format=stream-json', '--output-format=stream-json'],
    '--include-partial-messages',
    // Without this, a project's own server could take the bridge's name, and with it the approval.
    '--strict-mcp-config',
    `--mcp-config=${bridge.configFile}`,
    `--allowedTools=${[...bridged.keys()].join(',')}`,
    `--permission-mode=${modes[program.permissions]}`,
    ...(resume === undefined ? [] : [`--resume=${resume}`]),
    ...program.args,
  ],
  input: (prompt) => `${JSON.stringify({ type: 'user', message: { role: 'user', content: prompt } })}\n`,
  translator: (session) => new ClaudeStream(session),
  staysWarm: true,
  home: {
    variable: 'CLAUDE_CONFIG_DIR',
    folder: '.claude',
    credentials: '.credentials.json',
    sessions: 'projects',
    settings: 'settings.json',
  },
};

class ClaudeStream extends JsonLines {
  readonly #seen = new Set<string>();
  /** Calls that the model has begun to write. Claude Code may run one before it prints the whole of it. */
  readonly #announced = new Set<unknown>();
  readonly #streamed = new WholeLines();
  #items = 0;
  #streaming: string | undefined;
  #model: string | undefined;
  #error: string | undefined;

  override cut(exit: Exit | undefined): Verdict {
    this.#endStreaming();
    return super.cut(exit);
  }

  protected blindSpot(): string | undefined {
    return this.#announced.size > 0 ? 'unreported_tool_call' : undefined;
  }

  protected translate(line: Fields): void {
    const { type, subtype } = line;
    if (type === 'result') this.#result(line);
    else if (type === 'stream_event') this.#stream(line);
    else if (type === 'assistant' || type === 'user') this.#message(line);
    else if (type === 'system' && subtype === 'init') this.#open(line, line.model);
    else this.keep(line);
  }

  #open(line: Fields, model: unknown): void {
    this.#model ??= text(model);
    this.open(text(line.session_id), this.#model);
  }

  #stream(line: Fields): void {
    this.#open(line, undefined);
    const { type, content_block: block, delta } = fields(line.event);
    if (type === 'content_block_start' && fields(block).type === 'tool_use') this.#announced.add(fields(block).id);
    if (text(line.parent_tool_use_id)) return;
    if (type === 'message_start') this.#endStreaming();
    const words = text(fields(delta).text);
    if (words !== undefined) this.say((this.#streaming ??= this.#newId()), this.#streamed.add(words));
  }

  #endStreaming(): void {
    if (this.#streaming !== undefined) this.say(this.#streaming, this.#streamed.rest());
    this.#streaming = undefined;
  }

  #newId(): string {
    return `text-${++this.#items}`;
  }

  #message(line: Fields): void {
    const uuid = text(line.uuid);
    if (uuid !== undefined && this.#seen.has(uuid)) return;
    if (uuid !== undefined) this.#seen.add(uuid);
    const { content, model } = fields(line.message);
    this.#open(line, model);
    if (line.type === 'assistant') {
      this.#error = text(line.error);
      this.resumable ||= this.#error === undefined;
    }
    for (const block of list(content).map(fields)) {
      if (block.type === 'tool_result')
        this.receipt(text(block.tool_use_id) ?? this.#newId(), contentText(block.content), block.is_error === true);
      else if (line.type === 'assistant') this.#block(block, text(line.parent_tool_use_id) !== undefined);
    }
  }

  #block(block: Fields, ofSubagent: boolean): void {
    const words = text(block.text) ?? text(block.thinking);
    if (block.type === 'tool_use') {
      const name = text(block.name) ?? 'tool';
      this.#announced.delete(block.id);
      this.call(text(block.id) ?? this.#newId(), bridged.get(name) ?? name, block.input);
    } else if (block.type === 'thinking') {
      if (words !== undefined) this.emit('item.completed', { kind: 'reasoning', text: words }, this.#newId());
    } else if (block.type !== 'text') {
      this.keep(block);
    } else if (ofSubagent) {
      this.emit('item.completed', { kind: 'agentMessage', channel: 'detail', text: words }, this.#newId());
    } else {
      this.emit('item.completed', { kind: 'agentMessage', text: words }, this.#streaming ?? this.#newId());
      this.#streamed.rest();
      this.#streaming = undefined;
    }
  }

  #result(line: Fields): void {
    this.#endStreaming();
    // The subtype can say "success" of an error.
    if (line.subtype === 'success' && line.is_error !== true) {
      this.#open(line, undefined);
      this.resumable = true;
      this.verdict = { answer: text(line.result) ?? '' };
    } else {
      const detail = text(line.result) ?? list(line.errors).map(text).join(' ');
      this.verdict = { failure: { ...this.#failure(line, detail), detail } };
    }
    for (const { tool_name: tool } of list(line.permission_denials).map(fields))
      this.emit('harness.diagnostic', { code: 'permission_denied', classification: text(tool) });
    if (this.started) this.emit('usage.reported', { provider: 'claude', model: this.#model, cumulative: usage(line) });
  }

  #failure(line: Fields, detail: string): Failure {
    if (detail.includes('No conversation found')) return sessionMissing;
    const known = failures.get(text(line.subtype)) ?? failures.get(this.#error);
    return known ?? { code: 'native_turn_failed', retryable: false };
  }
}

/** `modelUsage` is the session's running total, subagents included. `usage` is neither. */
function usage(result: Fields): Fields {
  const models = Object.values(fields(result.modelUsage)).map(fields);
  const total = (name: string, olderName: string): number =>
    models.reduce((sum, model) => sum + amount(model[name] ?? model[olderName]), 0);
  // A result that counts nothing would look like a counter that had started afresh.
  if (models.length === 0) return {};
  return {
    inputTokens: total('inputTokens', 'input_tokens'),
    outputTokens: total('outputTokens', 'output_tokens'),
    cacheReadTokens: total('cacheReadInputTokens', 'cache_read_input_tokens'),
    cacheWriteTokens: total('cacheCreationInputTokens', 'cache_creation_input_tokens'),
    providerCostUsd: result.total_cost_usd,
  };
}
