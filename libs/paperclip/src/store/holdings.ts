import { parseTaskStream, recordsAt, Rejection, revisionOf, taskStream, textAt, type Answer } from '@runledger/ledger';
import { startPosition, type Log, type RecordOutline } from '@runledger/log';
import { canonicalJson, importFlagsSchema, type Flagged, type Holding, type ResponseOf } from '@runledger/protocol';
import { rowVersion } from '../digests.js';
import { countFlags } from '../flagged.js';

const streamsPerPage = 5000;
/** The content of a snapshot that follows an erased one. */
const noText = '{}';

export async function listMirrors(
  log: Log,
  tenant: string,
  cursor: string | undefined,
): Promise<Answer<ResponseOf<'listMirrors'>>> {
  if (cursor !== undefined && !log.isPosition(cursor))
    return new Rejection(400, 'invalid_request', 'The cursor is not one that this ledger gave.');
  const page = await log.readFirstRecords({ after: cursor ?? startPosition, limit: streamsPerPage });
  const items = page.records.flatMap(({ header, data }) => {
    const [task, ref, group] = [parseTaskStream(header.stream)?.taskId, header.origin?.ref, textAt(data, 'group')];
    return header.tenant === tenant && task !== undefined && ref !== undefined && group ? [{ task, ref, group }] : [];
  });
  return { items, nextCursor: page.atEnd ? null : page.position };
}

/** The log alone says how far an import has come, so there is no bookmark to lose or to disagree with it. */
export async function findHoldings(log: Log, tenant: string, tasks: string[]): Promise<ResponseOf<'findHoldings'>> {
  return { items: await Promise.all(tasks.map((task) => findHolding(log, tenant, task))) };
}

const isEvent = ({ source, type }: RecordOutline['header']): boolean =>
  source !== undefined || type === 'mirror.logged' || !type.startsWith('mirror.');

async function findHolding(log: Log, tenant: string, task: string): Promise<Holding> {
  const stream = taskStream(tenant, task);
  const { head, records } = await log.load(stream, 0);
  const rows = new Map<string, RecordOutline>();
  const runs = new Map<string, Holding['runs'][number]>();
  const otherRecords = new Map<string, number>();
  const flagged: Flagged = [];
  let newestAt: string | null = null;

  for (const record of records) {
    const { origin, run } = record.header;
    if (origin?.ref === undefined) continue;
    if (newestAt === null || origin.at > newestAt) newestAt = origin.at;
    const others = otherRecords.get(run?.id ?? '') ?? 0;
    if (run && isEvent(record.header)) {
      runs.set(run.id, { id: run.id, events: run.seq - others, last: origin.ref });
    } else {
      rows.set(origin.ref, record);
      if (run) otherRecords.set(run.id, others + 1);
    }
    if (record.data?.flags) countFlags(flagged, importFlagsSchema.parse(record.data.flags), origin.ref);
  }

  const { versions, erased } = await readVersions(log, stream, [...rows.values()]);
  return {
    task,
    revision: revisionOf({ head }),
    ref: records[0]?.header.origin?.ref ?? null,
    newestAt,
    rows: [...rows].map(([ref, { header }]) => [ref, versions.get(header.revision) ?? null]),
    erased,
    runs: [...runs.values()],
    flagged,
  };
}

async function readVersions(
  log: Log,
  stream: string,
  rows: RecordOutline[],
): Promise<{ versions: Map<number, string>; erased: string[] }> {
  const changing = rows.filter(({ data }) => data?.updatedAt !== undefined).map(({ header }) => header.revision);
  const versions = new Map<number, string>();
  const erased: string[] = [];
  for await (const { header, data, content } of recordsAt(log, stream, changing)) {
    const text = content?.text ?? noText;
    versions.set(header.revision, rowVersion(canonicalJson({ ...data, flags: undefined }), text));
    if (text === noText) erased.push(header.origin?.ref ?? '');
  }
  return { versions, erased };
}
