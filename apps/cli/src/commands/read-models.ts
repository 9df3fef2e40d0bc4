export const readModelCommands = [];
