export const workCommands = [];
