import { afterAll, beforeAll } from '@jest/globals';
import { Runledger } from '@runledger/client';
import type { Log, StoredRecord } from '@runledger/log';
import { importPaperclip, type ImportOptions } from '@runledger/paperclip';
import { user } from '../../cli/testing/cli.js';
import { Api, unique } from '../../support/api.js';
import { withLog } from '../../support/log.js';
import { createDatabase } from '../../support/postgres.js';
import { startServer, type TestServer } from '../../support/server.js';
import { Paperclip } from './paperclip.js';
import { schema as currentSchema } from './schema.js';

async function readTasks(log: Log, tenant: string) {
  const found: StoredRecord[] = [];
  for (let after = '', atEnd = false; !atEnd;) {
    const page = await log.readAll({ after, limit: 5000, maxBytes: 2 ** 24 });
    found.push(...page.records.filter(({ header }) => header.stream.startsWith(`task-${tenant}/`)));
    ({ position: after, atEnd } = page);
  }
  return found;
}

/** One server for a test file. Each Paperclip database is imported into a tenant of its own. */
export function harness() {
  let server: TestServer;
  const opened: Paperclip[] = [];
  beforeAll(async () => void (server = await startServer()));
  afterAll(() => Promise.all(opened.map((paperclip) => paperclip.close())));

  function destination(paperclip: Paperclip) {
    const tenant = unique('tenant');
    const { url, token } = server;
    const ledger = new Runledger({ url, token, tenant });
    const cli = user({ RUNLEDGER_URL: url, RUNLEDGER_TOKEN: token, RUNLEDGER_TENANT: tenant });
    return {
      ...{ paperclip, tenant, ledger, cli, server, api: new Api(server) },
      import: (options?: ImportOptions) => importPaperclip(paperclip.url, ledger, options),
      records: () => withLog(server, (log) => readTasks(log, tenant)),
      /** The events of a run, as the ledger serves them. */
      async events(run) {
        const events = [];
        for await (const event of ledger.allRunEvents(run.id)) events.push(event);
        return events.filter(({ eventType }) => !eventType.startsWith('mirror.'));
      },
    };
  }

  async function setUp(schema = currentSchema, url?: string) {
    const paperclip = await Paperclip.open(url ?? (await createDatabase()), schema);
    opened.push(paperclip);
    return destination(paperclip);
  }
  return { setUp, destination };
}

export const flagCounts = (report) => Object.fromEntries(report.flagged.map(({ flag, count }) => [flag, count]));

/** Text as it reads, wherever the terminal broke its lines. */
export const unwrapped = (text: string) => text.replace(/\s+/g, ' ');
