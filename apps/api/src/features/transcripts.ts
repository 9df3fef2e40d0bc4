export const transcriptProviders = [];
