/** pino's Logger is only a type, so it needs a token to be injected by. */
export const LOGGER = Symbol('Logger');

/** The folder that holds this process's keys. */
export const DATA_DIR = Symbol('Data folder');
