export const OLDEST_MAJOR_VERSION = 15;
