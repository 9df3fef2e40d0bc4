import { backup, release, restore } from './backup.js';
import { erase } from './erase.js';
import { exportCommand } from './export.js';
import { audit } from './report.js';
import { key, seal } from './seal.js';
import { verify } from './verify.js';

export const auditCommands = [seal, key, exportCommand, verify, audit, erase, backup, restore, release];
