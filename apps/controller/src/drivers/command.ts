import { basename } from 'node:path';
import type { Driver } from './driver.js';
import { type Exit, processLost, Translator, type Verdict } from './translator.js';
import { WholeLines } from './whole-lines.js';

const answerLength = 10_000;

export const command: Driver = {
  args: ({ program }) => program.args,
  input: (prompt) => prompt,
  translator: ({ program }) => new CommandStream(basename(program.file)),
  staysWarm: false,
};

/** Nobody can see what a command does, so the whole of it is one action, and its exit status is the receipt. */
class CommandStream extends Translator {
  readonly #lines = new WholeLines();
  #ending = '';

  constructor(name: string) {
    super();
    this.complete = false;
    this.start();
    this.call('command', name, undefined);
  }

  read(output: string): void {
    this.say('stdout', this.#lines.add(output));
    this.#ending = (this.#ending + output).slice(-answerLength);
  }

  cut(exit: Exit | undefined): Verdict {
    this.say('stdout', this.#lines.rest());
    if (!exit || exit.status === null) return (this.verdict = { failure: processLost });
    const status = `Exit status ${exit.status}.`;
    if (this.#ending !== '') this.emit('item.completed', { kind: 'agentMessage', channel: 'final' }, 'stdout');
    this.receipt('command', status, exit.status !== 0);
    const failure = { code: 'command_failed', retryable: false, detail: `${status} ${exit.stderr}` };
    return (this.verdict = exit.status === 0 ? { answer: this.#answer() || status } : { failure });
  }

  /** A long output is summed up by its last whole lines. Half a secret would pass the ledger's masking. */
  #answer(): string {
    if (this.#ending.length < answerLength) return this.#ending.trim();
    const lastBlock = this.#ending.lastIndexOf('-----END ');
    const lines = this.#ending.slice(Math.max(0, lastBlock));
    return lines.includes('\n') ? lines.slice(lines.indexOf('\n')).trim() : '';
  }
}
