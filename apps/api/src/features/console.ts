export const consoleProviders = [];
