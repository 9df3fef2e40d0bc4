import type { Runledger } from '@runledger/client';
import { Directory } from '../source/directory.js';
import { Source } from '../source/source.js';
import { countEvents, readSubjects } from '../source/subjects.js';
import { Tally, type ImportReport } from './report.js';
import { Transfer } from './transfer.js';

export interface ImportOptions {
  /** By id, issue prefix or name. The default is all of them. */
  companies?: readonly string[];
  onProgress?: (progress: { tasks: number; events: number; totalEvents: number }) => void;
}

/** While one waits for its commit, another's rows are read and a third's are hashed. */
const lanes = 3;

/** Reads one snapshot of Paperclip's database, and sends the ledger whatever it lacks. The URL stays in this process. */
export async function importPaperclip(
  url: string,
  ledger: Runledger,
  options: ImportOptions = {},
): Promise<ImportReport> {
  // An empty database would otherwise never show that the token may not import.
  await ledger.imports.findHoldings(['-']);
  const source = await Source.open(url);
  try {
    const names = await Directory.read(source, options.companies ?? []);
    const report = emptyReport(source, names, await countEvents(source, names));
    const { found } = report;
    const tally = new Tally(report, () =>
      options.onProgress?.({ tasks: found.tasks, events: tally.eventsDone, totalEvents: found.events }),
    );
    const transfer = new Transfer(source, names, ledger, tally);
    const chunks = readSubjects(source, names, (count) => {
      if (count > 0) tally.addFlags(null, [{ flag: 'run_waits', count, first: 'heartbeat_runs' }]);
    });
    const lane = async (): Promise<void> => {
      for await (const subjects of chunks) await transfer.copy(subjects);
    };
    await Promise.all(Array.from({ length: lanes }, lane));
    report.deleted = await transfer.closeDeleted();
    return tally.finish();
  } finally {
    await source.close();
  }
}

const emptyReport = ({ takenAt, lacks }: Source, names: Directory, events: number): ImportReport => ({
  takenAt,
  companies: [...names.companies.values()].map(({ name }) => name),
  found: { tasks: 0, runs: 0, events, comments: 0 },
  added: { tasks: 0, runs: 0, events: 0, records: 0 },
  deleted: 0,
  flagged: [],
  lacks,
  refused: [],
});
