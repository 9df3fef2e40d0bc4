export const importProviders = [];
