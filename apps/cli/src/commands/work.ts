import { work } from '../work/options.js';

export const workCommands = [
  work.action(async (words, flags, self) => {
    const driver = flags.claude ? 'claude' : flags.codex ? 'codex' : 'command';
    if (driver === 'command' && words.length === 0) self.error('error: give --claude, --codex, or a command after --');
    if (driver === 'command' && (flags.bin ?? flags.permissions) !== undefined)
      self.error('error: --bin and --permissions go with --claude or --codex');
    if (flags.takeOver && flags.finalize === undefined) self.error('error: --take-over goes with --finalize');
    const { runController } = await import('../work/run-controller.js');
    await runController(driver, words, flags);
  }),
];
