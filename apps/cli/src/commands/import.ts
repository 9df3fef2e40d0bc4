export const importCommands = [];
