/** Ends a verification: past a broken chain or seal, nothing more can be proved. */
export class Broken extends Error {
  constructor(
    readonly code: string,
    detail: string,
    readonly stream: string | null = null,
    readonly revision: number | null = null,
  ) {
    super(detail);
  }
}
