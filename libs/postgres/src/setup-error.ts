/** A failure that the user can put right. The message says how, and is meant to be shown without a stack. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
}
