// Writes the runs in a JSON file through Paperclip's own writers, and answers with each as its API would serve it.
import { readFileSync } from 'node:fs';
import { finish, forPaperclip, loadDatabase, loadWriters } from './load-published.js';

const [databaseUrl, file] = process.argv.slice(2);
const { createDb, heartbeatRunEvents } = await loadDatabase();
const { appendHeartbeatRunEvent, NativeRunCoordinatorStore, PaperclipControlPlanePort, redactEventPayload } =
  await loadWriters();
const db = createDb(forPaperclip(databaseUrl));

for (const { writer, run, events, completion } of JSON.parse(readFileSync(file, 'utf8'))) {
  const identity = { companyId: run.company_id, issueId: run.native_issue_id, runId: run.id, agentId: run.agent_id };
  const { native_session_id: sessionId, runner_instance_id: sourceInstanceId } = run;
  const contract = {
    completionContractId: run.completion_contract_id,
    completionContractSha256: run.completion_contract_sha256,
  };
  let store;
  if (writer === 'port') {
    const sources = { sourceInstanceId, controlPlaneSourceInstanceId: `${sourceInstanceId}:control` };
    store = new PaperclipControlPlanePort(db, { ...identity, sessionId, ...contract, ...sources });
    await store.openRun({ identity: { ...identity, sessionId }, sourceInstanceId });
  } else {
    const terms = { completionContractRevision: '1', completionContractCriterionIds: ['objective'] };
    const sources = { normalizedSessionId: sessionId, runnerSourceInstanceId: sourceInstanceId };
    store = new NativeRunCoordinatorStore(db, { ...identity, ...contract, ...terms, ...sources });
  }
  for (const event of events)
    await (event.schema ? store.appendEvent(event) : appendHeartbeatRunEvent(db, { ...identity, ...event }));
  await store.completeRun(completion);
}

const rows = await db.select().from(heartbeatRunEvents).orderBy(heartbeatRunEvents.id);
finish(rows.map((row) => ({ ...row, payload: redactEventPayload(row.payload) })));
