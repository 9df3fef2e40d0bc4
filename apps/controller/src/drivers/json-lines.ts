import type { Session } from './driver.js';
import { type Fields, parseLine } from './fields.js';
import { type Exit, type Failure, processLost, Translator, type Verdict } from './translator.js';

const longestLine = 64 * 1024 * 1024;

export const sessionMissing: Failure = { code: 'provider_session_missing', retryable: true };

/** For a provider that prints one JSON object a line, and ends a turn with a line that says so. */
export abstract class JsonLines extends Translator {
  #partial = '';
  #unreadable = false;

  constructor(protected readonly session: Session) {
    super();
  }

  protected abstract translate(line: Fields): void;

  /** What may have been done without a line to show for it, if the stream ended here. */
  protected abstract blindSpot(): string | undefined;

  read(output: string): void {
    for (const [index, piece] of output.split('\n').entries()) {
      if (index > 0) this.#endLine();
      if (this.#partial.length < longestLine) this.#partial += piece;
    }
  }

  cut(exit: Exit | undefined): Verdict {
    this.#endLine();
    if (this.verdict) return this.verdict;
    const blindSpot = this.#unreadable ? 'unreadable_output' : this.blindSpot();
    if (this.started && blindSpot !== undefined) this.unseen(blindSpot);
    const exited = exit && exit.status !== null;
    return (this.verdict = { failure: exited ? this.exited(exit) : processLost });
  }

  protected exited({ status, stderr }: Exit): Failure {
    return { code: 'agent_exited', retryable: true, detail: `Exit status ${String(status)}. ${stderr}` };
  }

  protected open(sessionId: string | undefined, model?: string): void {
    if (this.started) return;
    const { resume, warm } = this.session;
    this.sessionId = sessionId;
    this.resumable = resume !== undefined && resume === sessionId;
    const opening = this.resumable ? 'session.resumed' : 'session.started';
    this.start({ type: warm ? 'run.attached' : opening, payload: { providerSessionId: sessionId, model } });
  }

  /** A line that means nothing to the rules is kept as it came. */
  protected keep(line: Fields): void {
    this.emit('provider.notice.recorded', { line });
  }

  #endLine(): void {
    const line = this.#partial.trim();
    this.#partial = '';
    if (line === '' || this.verdict) return;
    const parsed = parseLine(line);
    if (parsed) {
      this.translate(parsed);
    } else {
      this.#unreadable ||= this.started;
      this.keep({ unreadable: line.slice(0, 4096) });
    }
  }
}
