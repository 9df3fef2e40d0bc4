import { fsyncSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { readClaims } from '../bridge/calls.js';
import { drivers } from '../drivers/index.js';
import type { Event, Exit, Translator } from '../drivers/translator.js';
import { readRange, withFile } from '../state/files.js';
import { conclusion } from './conclusion.js';
import type { Ending, Job, Progress, RunnerFolder } from './folder.js';
import { store } from './outbox.js';

/** Small enough that one piece of text, however it is escaped, fits in an event. */
const readBytes = 64 * 1024;
const readsPerCommit = 16;

/** Moves an agent's output into the outbox. A controller can take it up exactly where a dead runner left off. */
export class Turn {
  readonly #translator: Translator;
  readonly #decoder = new StringDecoder();
  #position: number;

  private constructor(
    private readonly folder: RunnerFolder,
    private readonly job: Job,
    public progress: Progress,
  ) {
    this.#translator = drivers[job.program.driver].translator(job);
    this.#position = progress.from;
  }

  /** The agent may be given its prompt only after this. */
  static begin(folder: RunnerFolder, job: Job): Turn {
    mkdirSync(folder.turn, { recursive: true });
    writeFileSync(folder.calls, '');
    writeFileSync(folder.stdout, '', { flag: 'a' });
    withFile(folder.path, 'r', fsyncSync);
    const from = statSync(folder.stdout).size;
    const turn = new Turn(folder, job, { from, to: from, bytes: 0, events: 0, begunAt: Date.now() });
    turn.#commit(turn.#translator.take());
    return turn;
  }

  static resume(folder: RunnerFolder, job: Job, progress: Progress): Turn {
    const turn = new Turn(folder, job, progress);
    do turn.#translator.take();
    while (turn.#read(Math.min(readBytes, progress.to - turn.#position)));
    return turn;
  }

  /** The provider has said that the turn is over, and how. */
  get outcome(): 'succeeded' | 'failed' | undefined {
    const { verdict } = this.#translator;
    return verdict && (verdict.failure ? 'failed' : 'succeeded');
  }

  /** Translates and commits some of the new output. False if there was none. */
  advance(): boolean {
    let reads = 0;
    while (reads < readsPerCommit && this.#read(readBytes)) reads++;
    const events = this.#translator.take();
    if (events.length > 0) this.#commit(events);
    return reads > 0;
  }

  /** `blindSpot` names what may have happened beyond the output that is there to read. */
  close({ exit, warm = false, blindSpot }: { exit?: Exit; warm?: boolean; blindSpot?: string }): void {
    const translator = this.#translator;
    while (!translator.verdict && this.advance());
    if (!translator.verdict) translator.read(this.#decoder.end());
    const verdict = translator.verdict ?? translator.cut(exit);
    if (verdict.failure && blindSpot !== undefined) translator.unseen(blindSpot);
    const closing = conclusion(this.job, verdict, readClaims(readFileSync(this.folder.calls, 'utf8')));
    const { complete, calls, started } = translator;
    const inventory = { complete: complete && calls.length <= 1000, calls: calls.slice(0, 1000) };
    const ending = { at: Date.now(), failure: verdict.failure, warm, inventory };
    this.#commit(started ? [...translator.take(), ...closing] : [], ending);
  }

  #read(maxBytes: number): boolean {
    const bytes = readRange(this.folder.stdout, this.#position, maxBytes);
    this.#position += bytes.length;
    if (bytes.length > 0) this.#translator.read(this.#decoder.write(bytes));
    return bytes.length > 0;
  }

  #commit(events: Event[], ending?: Ending): void {
    const { started, sessionId, resumable } = this.#translator;
    const extent = store(this.folder, this.job.binding, this.progress, events);
    const progress = { ...this.progress, ...extent, to: this.#position, sessionId, ending };
    if (started) progress.startedAt ??= Date.now();
    if (resumable && sessionId !== undefined) progress.resumableFrom ??= extent.bytes;
    this.folder.progress.write(progress);
    this.progress = progress;
  }
}
