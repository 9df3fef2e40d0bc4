import { LogUnavailableError, MemoryLog, type ChainedRecord, type Log } from '@runledger/log';
import type { World } from './world.js';

/** Shows the world each append at the instant that it commits. */
export class WatchedLog extends MemoryLog {
  private readonly revisions = new Map<string, number>();

  constructor(private readonly onCommit: (records: readonly ChainedRecord[]) => void) {
    super();
  }

  override append(stream: string, expectedRevision: number, records: readonly ChainedRecord[]) {
    const appended = super.append(stream, expectedRevision, records);
    if (expectedRevision === (this.revisions.get(stream) ?? 0)) {
      this.revisions.set(stream, expectedRevision + records.length);
      this.onCommit(records);
    }
    return appended;
  }
}

/** One api process's connection to the log. Any call can stall or fail, before it takes effect or after. */
export function connect(world: World, api: { name: string; alive: boolean }): Log {
  const { log, temper, scheduler } = world;

  async function hazard(moment: string, stallFactor: number): Promise<void> {
    if (world.fault(temper.stall * stallFactor)) {
      world.note('stall', `${api.name} stalls ${moment}`);
      await scheduler.stall(world.dice.between(0, 4));
      world.tell(`${api.name} goes on ${moment}`);
    }
    if (!world.fault(temper.storeFault * stallFactor)) return;
    world.note(`failure ${moment}`, `${api.name} loses the store ${moment}`);
    throw new LogUnavailableError('The store is out of reach.');
  }

  // A call that was sent before its process crashed still takes effect.
  async function call<Result>(what: string, factor: number, perform: () => Promise<Result>): Promise<Result> {
    if (!api.alive) throw new LogUnavailableError('The process has crashed.');
    if (!world.faulty) return perform();
    await hazard(`before ${what}`, factor);
    const result = await perform();
    await hazard(`after ${what}`, factor / 2);
    return result;
  }

  const unused = (): never => {
    throw new Error('The write path is not expected to follow the whole log.');
  };
  return {
    id: log.id,
    append: (...args) => call('an append', 1, () => log.append(...args)),
    load: (...args) => call('a read', 0.3, () => log.load(...args)),
    readStream: (...args) => call('a read', 0.3, () => log.readStream(...args)),
    readOutlines: (...args) => call('a read', 0.3, () => log.readOutlines(...args)),
    readRevisions: (...args) => call('a read', 0.3, () => log.readRevisions(...args)),
    readAll: unused,
    readAllData: unused,
    readFirstRecords: unused,
    lastPosition: unused,
    isPosition: unused,
    waitForRecords: unused,
    erase: unused,
    close: unused,
  };
}
