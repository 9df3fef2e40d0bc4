import { bridgeName } from '../bridge/calls.js';
import type { Driver, Permissions, Program } from './driver.js';
import { amount, contentText, fields, type Fields, text } from './fields.js';
import { JsonLines, sessionMissing } from './json-lines.js';
import type { Exit, Failure } from './translator.js';

const sandboxes: Record<Permissions, string> = {
  conservative: 'read-only',
  edit: 'workspace-write',
  full: 'danger-full-access',
};

/** Codex gives a failure no code, only words. */
const failures: [RegExp, Failure][] = [
  [/usage limit|quota|billing/i, { code: 'native_provider_usage_limit', retryable: false }],
  [/\b401\b|unauthorized|sign in again/i, { code: 'native_provider_auth_failed', retryable: false }],
  [/model.* (not supported|not found|does not exist)/i, { code: 'native_provider_model_rejected', retryable: false }],
  [/\b429\b|rate limit/i, { code: 'native_provider_rate_limited', retryable: true }],
  [
    /status:? 5\d\d|disconnected|overloaded|high demand|at capacity/i,
    { code: 'native_provider_unavailable', retryable: true },
  ],
];

export const codex: Driver = {
  args({ program, resume }, { command, args }) {
    // A JSON string is a TOML string too.
    const server = `command=${JSON.stringify(command)},args=${JSON.stringify(args)}`;
    return [
      ...['exec', '--json', '--skip-git-repo-check', `--sandbox=${sandboxes[program.permissions]}`],
      '--config=approval_policy="never"',
      `--config=mcp_servers.${bridgeName}={${server},required=true,default_tools_approval_mode="approve"}`,
      ...program.args,
      ...(resume === undefined ? ['-'] : ['resume', '--', resume, '-']),
    ];
  },
  input: (prompt) => prompt,
  translator: (session) => new CodexStream(session),
  staysWarm: false,
  home: {
    variable: 'CODEX_HOME',
    folder: '.codex',
    credentials: 'auth.json',
    sessions: 'sessions',
    settings: 'config.toml',
  },
};

/** Many options can widen the sandbox, so only the choice of a model is known not to. */
const isReadOnly = ({ permissions, args }: Program): boolean =>
  permissions === 'conservative' && /^((-m|--model)[ =][^\s-]\S*)?$/.test(args.join(' '));

class CodexStream extends JsonLines {
  readonly #running = new Set<string>();
  #answer = '';

  /** A change to a file is reported only once it has been made. */
  protected blindSpot(): string | undefined {
    return isReadOnly(this.session.program) ? undefined : 'unreported_file_changes';
  }

  protected override exited(exit: Exit): Failure {
    return !this.started && exit.stderr.includes('no rollout found') ? sessionMissing : super.exited(exit);
  }

  protected translate(line: Fields): void {
    const { type } = line;
    if (type !== 'error') this.open(text(line.thread_id));
    if (type === 'item.started' || type === 'item.updated' || type === 'item.completed') {
      this.#item(fields(line.item), type === 'item.completed');
    } else if (type === 'turn.completed') {
      this.emit('usage.reported', { provider: 'codex', cumulative: usage(fields(line.usage)) });
      this.resumable = true;
      this.verdict = { answer: this.#answer };
    } else if (type === 'turn.failed') {
      const detail = text(fields(line.error).message) ?? '';
      const known = failures.find(([pattern]) => pattern.test(detail.slice(0, 1000)))?.[1];
      this.verdict = { failure: { code: 'native_turn_failed', retryable: false, ...known, detail } };
    } else if (type !== 'thread.started' && type !== 'turn.started') {
      // That includes a top-level error, which may only say that Codex is reconnecting.
      this.keep(line);
    }
  }

  #item(item: Fields, completed: boolean): void {
    const id = text(item.id) ?? `unnamed-${this.calls.length}`;
    if (item.type === 'error') {
      this.emit('harness.diagnostic', { code: 'provider_warning', message: text(item.message) });
      return;
    }
    this.resumable = true;
    if (item.type === 'todo_list') {
      this.emit('plan.updated', { steps: item.items }, id);
    } else if (item.type === 'agent_message' || item.type === 'reasoning') {
      if (!completed) return;
      if (item.type === 'agent_message') this.#answer = text(item.text) ?? '';
      const kind = item.type === 'reasoning' ? 'reasoning' : 'agentMessage';
      this.emit('item.completed', { kind, text: text(item.text) }, id);
    } else {
      this.#action(id, item, completed);
    }
  }

  /** Every other kind of item, known or not, is taken for an action. */
  #action(id: string, item: Fields, completed: boolean): void {
    const { id: named, type, status, aggregated_output: output, exit_code, result, error, ...input } = item;
    const tool = type === 'mcp_tool_call' ? mcpTool(item) : (text(type) ?? 'tool');
    if (!this.#running.has(id)) this.call(id, tool, item.command ?? item.arguments ?? input);
    this.#running.add(id);
    // Codex closes the items that are still running when a turn ends, and that says nothing of their outcome.
    if (!completed || status === 'in_progress') return;
    this.#running.delete(id);
    const words = text(output) ?? text(fields(error).message) ?? contentText(fields(result).content);
    this.receipt(id, words, status === 'failed' || status === 'declined');
  }
}

const mcpTool = ({ server, tool }: Fields): string =>
  server === bridgeName ? `${bridgeName}_${text(tool) ?? ''}` : `mcp__${text(server) ?? ''}__${text(tool) ?? ''}`;

/** The session's running total. */
const usage = (counts: Fields): Fields => ({
  inputTokens: amount(counts.input_tokens),
  outputTokens: amount(counts.output_tokens),
  cacheReadTokens: amount(counts.cached_input_tokens),
  cacheWriteTokens: amount(counts.cache_write_input_tokens),
});
