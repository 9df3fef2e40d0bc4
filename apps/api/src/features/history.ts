export const historyProviders = [];
