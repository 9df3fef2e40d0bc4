import { forPaperclip, loadDatabase, loadWriters } from '../../import/testing/load-published.js';
import { Paperclip } from '../../import/testing/paperclip.js';
import { installPaperclip } from '../../import/testing/published.js';
import type { Contender } from '../race.js';

/** Its published writer, in this process, with no HTTP. It has no batch call, so a batch is an event at a time. */
export async function openPaperclip(databaseUrl: string): Promise<Contender> {
  const published = await installPaperclip();
  await published.run(new URL('../../import/testing/migrate-published.js', import.meta.url), databaseUrl);
  Object.assign(process.env, { PAPERCLIP_DIR: published.folder, PAPERCLIP_TELEMETRY_DISABLED: '1' });
  const [{ createDb }, { NativeRunCoordinatorStore }] = await Promise.all([loadDatabase(), loadWriters()]);
  const db = createDb(forPaperclip(databaseUrl));
  const rows = await Paperclip.open(databaseUrl);
  // The rows are written over one connection.
  let turn: Promise<unknown> = Promise.resolve();

  return {
    name: 'Paperclip',
    databaseUrl,
    close: async () => void (await Promise.all([rows.close(), db.$client.end()])),
    writer() {
      let store;
      const begin = async ({ taskId, runId, sessionId, sourceInstanceId }) => {
        const ids = { id: runId, native_session_id: sessionId, runner_instance_id: sourceInstanceId };
        const run = await rows.run(await rows.issue(taskId), ids);
        await rows.coordinator(run, 'observed');
        store = new NativeRunCoordinatorStore(db, {
          ...{ companyId: run.company_id, issueId: run.native_issue_id, runId, agentId: run.agent_id },
          ...{ normalizedSessionId: sessionId, runnerSourceInstanceId: sourceInstanceId },
          completionContractId: run.completion_contract_id,
          completionContractSha256: run.completion_contract_sha256,
          completionContractRevision: '1',
          completionContractCriterionIds: ['objective'],
        });
      };
      return {
        begin: async (source) => void (await (turn = turn.then(() => begin(source)))),
        async append(source, count) {
          for (const event of source.take(count)) await store.appendEvent(event);
        },
      };
    },
  };
}
