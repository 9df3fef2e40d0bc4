import { claude } from './claude.js';
import { codex } from './codex.js';
import { command } from './command.js';
import type { Driver, DriverName } from './driver.js';

export const drivers: Record<DriverName, Driver> = { claude, codex, command };
