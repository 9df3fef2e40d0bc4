export const auditProviders = [];
