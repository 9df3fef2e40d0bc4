import { oneLine } from './text.js';

let format: 'text' | 'json' = 'text';
const closed = new AbortController();

/** Aborted once nobody reads the output, so that a command which only prints can end. */
export const outputClosed: AbortSignal = closed.signal;

export function chooseFormat(chosen: typeof format): void {
  format = chosen;
}

// Every line passes through oneLine here, so no command can forget to.
const joined = (lines: readonly string[]): string => lines.map((line) => `${oneLine(line)}\n`).join('');

/** Prints an answer: one line of JSON under --json, and otherwise its lines for people. */
export function print(value: unknown, forPeople: () => readonly string[]): void {
  process.stdout.write(joined(format === 'json' ? [JSON.stringify(value)] : forPeople()));
}

export function warn(...lines: string[]): void {
  process.stderr.write(joined(lines));
}

/** Says on stderr how far long work has come. Work that ends within the interval says nothing. */
export function progress(intervalMs = 2000): (line: () => string) => void {
  let shownAt = Date.now();
  return (line) => {
    if (Date.now() - shownAt < intervalMs) return;
    shownAt = Date.now();
    warn(line());
  };
}

export function ignoreClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') throw error;
      if (stream === process.stdout) closed.abort();
    });
  }
}
