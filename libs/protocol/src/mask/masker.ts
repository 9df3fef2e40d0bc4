/** One version of what counts as a credential. */
export interface Masker {
  /** Matches every text that holds something to mask, and few others. */
  suspect: RegExp;
  /** Whether the key holds something to mask, or names a credential. */
  isSuspectKey(key: string): boolean;
  /** Whether a string under this key is a credential, whatever it looks like. */
  isCredentialKey(key: string): boolean;
  maskText(text: string): string;
  /** What stands in a credential's place. */
  marker: string;
}
