import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { parseTrust, verifyBundle, type Trust } from '@runledger/audit';
import { canonicalJson } from '@runledger/protocol';
import pg from 'pg';
import { user } from '../cli/testing/cli.js';
import { Api } from '../support/api.js';
import { createTask, startRun } from '../support/runs.js';
import { startServer } from '../support/server.js';
import { tamperings, victim, type Records } from './testing/tampering.js';

let api: Api;
let superuser: pg.Client;
let opening;
let pristine: Records;
let given: { keys: string[]; checkpoint: string };

beforeAll(async () => {
  const first = await startServer({ eventStoreUrl: null, env: { RUNLEDGER_SEAL_INTERVAL_MS: '600000' } });
  api = new Api(first);
  const run = await startRun(api, { task: await createTask(api, { id: 'victim' }) });
  await api.ok('seal');
  await run.append([run.event(1, { eventType: 'harness.ready' }), run.event(2), run.event(3), run.event(4)]);
  await run.fail();
  await createTask(api);
  const { latest } = await api.ok('seal');
  given = { keys: [latest.key], checkpoint: latest.checkpoint };
  const lines = (await api.ok('exportLog')).trim().split('\n').map(JSON.parse);
  [opening, pristine] = [lines[0].bundle, lines.filter((line) => 'header' in line)];

  // With sealing off, and no memory of what it signed, the server can neither help nor hide what is done to its log.
  await first.stop();
  const { dataDir, databaseUrl } = first;
  rmSync(join(dataDir, `seal-${opening.log.slice(0, 16)}.checkpoint`));
  api = new Api(
    await startServer({ dataDir, databaseUrl, eventStoreUrl: null, env: { RUNLEDGER_SEAL_INTERVAL_MS: '0' } }),
  );
  superuser = new pg.Client({ connectionString: databaseUrl });
  await superuser.connect();
  await superuser.query(
    `ALTER TABLE runledger.records DISABLE TRIGGER ALL; UPDATE runledger.sealing SET position = ''`,
  );
}, 120_000);
afterAll(() => superuser.end());

async function store(records: Records) {
  const rows = records.map(({ header, data, ...rest }, index) => ({
    ...{ ...rest, position: index + 1, stream: header.stream, revision: header.revision },
    ...{ header: canonicalJson(header), data: data && canonicalJson(data) },
  }));
  await superuser.query('DELETE FROM runledger.records');
  await superuser.query(
    `INSERT INTO runledger.records
     SELECT position, runledger.stream_key(stream), revision, 1, decode(hash, 'hex'), decode(commitment, 'hex'),
       decode(salt, 'hex'), header, data, content
     FROM json_to_recordset($1) r (position int, stream text, revision int, hash text, commitment text, salt text,
       header text, data text, content text)`,
    [JSON.stringify(rows)],
  );
}

/** A forger corrects the counts too. */
function bundleOf(records: Records) {
  const seals = records.filter(({ header }) => header.stream === 'seals').length;
  const lines = [{ bundle: { ...opening, seals, lastSigned: null } }, ...records, { end: { records: records.length } }];
  return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
}

const verifyBoth = async (records: Records) => {
  await store(records);
  return [
    await api.ok('verifyLog', { body: given }),
    await verifyBundle([bundleOf(records)], parseTrust(given) as Trust),
  ];
};

describe("as the database's superuser, and in a bundle", () => {
  it('an untouched log leaves nothing unproved', async () => {
    expect(await verifyBoth(pristine)).toMatchObject(Array(2).fill({ ok: true, notProved: [] }));
  });

  it.each(tamperings)('%s is caught', async (_, change, fault) => {
    const records = structuredClone(pristine);
    change(records, opening.log);
    for (const { ok, faults } of await verifyBoth(records))
      expect({ ok, first: faults[0] }).toMatchObject({ ok: false, first: { stream: victim, ...fault } });
  });
});

describe('in the columns that no hash covers', () => {
  const ofVictim = `stream = runledger.stream_key('${victim}')`;

  it.each([
    ['a record filed under another revision', `SET revision = 99 WHERE ${ofVictim} AND revision = 5`, 5],
    ['a stream hidden under another key', `SET stream = gen_random_uuid() WHERE ${ofVictim}`, 1],
  ])('%s is caught', async (_, change, revision) => {
    await store(pristine);
    await superuser.query(`UPDATE runledger.records ${change}`);
    const { faults } = await api.ok('verifyLog', { body: given });
    expect(faults).toMatchObject([{ code: 'record_out_of_place', stream: victim, revision }]);
  });

  it('a header that is no longer JSON is placed, and no export is saved', async () => {
    await store(pristine);
    await superuser.query(`UPDATE runledger.records SET header = '{' WHERE ${ofVictim} AND revision = 6`);
    const me = user({ RUNLEDGER_URL: api.url, RUNLEDGER_TOKEN: api.token });
    expect(await me.run(['verify'])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(`could not read the record after revision 5 of ${victim}`),
    });
    expect(await me.shell('runledger export --out log.ndjson || ls -A')).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('bundle_cut_short'),
    });
  });
});
