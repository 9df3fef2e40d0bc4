import type { Translator } from './translator.js';

export type DriverName = 'claude' | 'codex' | 'command';
export type Permissions = 'conservative' | 'edit' | 'full';

/** The program that does an agent's work, as the user named it. */
export interface Program {
  driver: DriverName;
  file: string;
  args: string[];
  permissions: Permissions;
}

export interface Session {
  program: Program;
  /** The provider session that the ledger named. */
  resume?: string;
  /** The process that holds it is still running. */
  warm: boolean;
}

export interface Bridge {
  command: string;
  args: string[];
  /** The same, as a file in the usual `mcpServers` format. */
  configFile: string;
}

/** Where a provider looks for its sign-in. */
export interface Home {
  variable: string;
  /** Within the user's home folder, when the variable is not set. */
  folder: string;
  credentials: string;
  sessions: string;
  settings: string;
}

export interface Driver {
  args(session: Session, bridge: Bridge): string[];
  /** What is written to standard input. */
  input(prompt: string): string;
  translator(session: Session): Translator;
  /** It takes another prompt after a turn, for as long as its input stays open. */
  staysWarm: boolean;
  home?: Home;
}
