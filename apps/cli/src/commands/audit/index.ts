export const auditCommands = [];
