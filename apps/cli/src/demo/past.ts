export const seconds = 1000;
export const minutes = 60 * seconds;
export const hours = 60 * minutes;

/** A clock that starts in the past, and is moved forward until it tells the real time. */
export class Past {
  constructor(private behindMs: number) {}

  readonly clock = (): string => new Date(Date.now() - this.behindMs).toISOString();

  pass(durationMs: number): void {
    this.until(this.behindMs - durationMs);
  }

  until(agoMs: number): void {
    this.behindMs = Math.max(0, Math.min(this.behindMs, agoMs));
  }
}
