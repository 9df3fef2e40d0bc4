export const metricProviders = [];
