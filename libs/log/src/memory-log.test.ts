import { MemoryLog } from './memory-log.js';
import { describeLogContract } from './testing/log-contract.js';

describeLogContract(async () => new MemoryLog());
