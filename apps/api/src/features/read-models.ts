export const readModelProviders = [];
