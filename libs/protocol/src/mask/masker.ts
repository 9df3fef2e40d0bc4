/** One version of what counts as a credential. */
export interface Masker {
  /** Matches the canonical JSON of every value that holds something to mask, and of few others. */
  suspect: RegExp;
  /** Whether a string under this key is a credential, whatever it looks like. */
  isCredentialKey(key: string): boolean;
  maskText(text: string): string;
  /** What stands in a credential's place. */
  marker: string;
}
