import type { Fields } from './fields.js';

export interface Event {
  type: string;
  payload: Fields;
  itemId?: string;
}

export interface Failure {
  code: string;
  retryable: boolean;
  /** For the controller's own output. It is not sent to the ledger. */
  detail?: string;
}

/** How the agent's process ended. Only its parent, the runner, ever learns this. */
export interface Exit {
  /** Null after a signal. */
  status: number | null;
  stderr: string;
}

export type Verdict = { answer: string; failure?: undefined } | { failure: Failure };

export const processLost: Failure = { code: 'process_lost', retryable: true };

/** Turns one turn's output into PRP events. The same output always leaves it in the same state. */
export abstract class Translator {
  /** The provider has begun the turn. Until then no event is given out, since any event counts as provider work. */
  started = false;
  sessionId: string | undefined;
  /** The provider has shown that the session exists. Naming an id does not show that. */
  resumable = false;
  /** Set when the turn is over. */
  verdict: Verdict | undefined;
  /** Nothing can have been done but the calls listed. */
  complete = true;
  readonly calls: { id: string; tool: string }[] = [];
  #events: Event[] = [];

  abstract read(output: string): void;

  /** No more output will come, and the turn has no verdict yet. Sets one. */
  abstract cut(exit: Exit | undefined): Verdict;

  take(): Event[] {
    return this.started ? this.#events.splice(0) : [];
  }

  /** An action that will never have a receipt, so that the ledger repeats nothing by itself. */
  unseen(what: string): void {
    this.start();
    this.complete = false;
    this.emit('item.started', { kind: 'unobserved', item: { name: what } }, what);
  }

  protected start(...opening: Event[]): void {
    if (this.started) return;
    this.started = true;
    this.#events = [...opening, { type: 'turn.started', payload: { status: 'inProgress' } }, ...this.#events];
  }

  protected emit(type: string, payload: Fields, itemId?: string): void {
    this.#events.push({ type, payload, itemId });
  }

  protected say(id: string, words: string): void {
    if (words !== '') this.emit('item.delta', { kind: 'agentMessage', text: words }, id);
  }

  protected call(id: string, tool: string, input: unknown): void {
    this.calls.push({ id, tool });
    this.emit('item.started', { kind: 'dynamicToolCall', item: { type: 'tool_use', id, name: tool, input } }, id);
  }

  protected receipt(id: string, result: string, failed: boolean): void {
    const item = { type: 'tool_result', tool_use_id: id, result, is_error: failed };
    this.emit('item.completed', { kind: 'dynamicToolCall', item }, id);
  }
}
