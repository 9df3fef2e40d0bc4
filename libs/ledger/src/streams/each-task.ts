import { startPosition, type LoadedStream, type Log, type Position } from '@runledger/log';
import { parseTaskStream } from './snapshot.js';

export interface LoadedTask {
  tenant: string;
  taskId: string;
  loaded: LoadedStream;
}

interface Page {
  /** Pass it as `after` to go on from here. */
  position: Position;
  tasks: LoadedTask[];
  atEnd: boolean;
}

const streamsPerPage = { first: 16, most: 500 };
const recordsPerPage = 20_000;

/** A stream's length is known only once it is loaded, so each page is sized by the one before it. */
function nextLimit(limit: number, { tasks }: Page): number {
  const records = tasks.reduce((sum, { loaded }) => sum + loaded.records.length, 0);
  return Math.min(streamsPerPage.most, 4 * limit, Math.ceil((limit * recordsPerPage) / records));
}

/** Every task in the order of creation, as it stands when its page is read. It bypasses the cache, and reads no output. */
export async function* eachTask(
  { log }: { log: Log },
  { after = startPosition, signal, tenant }: { after?: Position; signal?: AbortSignal; tenant?: string } = {},
): AsyncGenerator<Page> {
  let limit = streamsPerPage.first;
  const readPage = async (from: Position): Promise<Page> => {
    const { records, position, atEnd } = await log.readFirstRecords({ after: from, limit });
    const loads = records.flatMap(({ header: { stream } }) => {
      const task = parseTaskStream(stream);
      if (!task || task.tenant !== (tenant ?? task.tenant)) return [];
      return [log.load(stream, 0).then((loaded) => ({ ...task, loaded }))];
    });
    return { position, atEnd, tasks: await Promise.all(loads) };
  };

  let reading = readPage(after);
  for (let atEnd = false; !atEnd && !signal?.aborted;) {
    const page = await reading;
    atEnd = page.atEnd;
    limit = nextLimit(limit, page);
    // The store reads the next page while the caller works on this one. A failure is heard when it is awaited.
    if (!atEnd) (reading = readPage(page.position)).catch(() => undefined);
    yield page;
  }
}
