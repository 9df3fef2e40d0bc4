import { commitTo, recordHash } from '@runledger/log';
import { canonicalJson } from '@runledger/protocol';

export const victim = 'task-default/victim';

/** A bundle's record lines, parsed. */
export type Records = ReturnType<typeof JSON.parse>[];

const of = (records: Records, stream = victim) => records.filter(({ header }) => header.stream === stream);
const find = (records: Records, type: string) => of(records).find(({ header }) => header.type === type);
const delta = (records: Records) => find(records, 'item.delta');
const remove = (records: Records, gone: Records) =>
  gone.forEach((record) => records.splice(records.indexOf(record), 1));

/** Gives a stream dense revisions, and hashes and commitments that are right. */
function rechain(records: Records, logId: string, stream = victim) {
  let previous = logId;
  for (const [index, record] of of(records, stream).entries()) {
    record.header.revision = index + 1;
    if (record.content !== null) record.commitment = commitTo({ salt: record.salt, text: record.content });
    const { header, data, commitment } = record;
    previous = record.hash = recordHash(previous, canonicalJson(header), canonicalJson(data), commitment);
  }
}

/** Each change, and the first fault that it must give. The victim's first delta is revision 5, and it has 12 sealed. */
export const tamperings: [name: string, change: (records: Records, logId: string) => unknown, fault: object][] = [
  ['an edited header', (all) => (delta(all).header.author.id = 'someone'), { code: 'record_altered', revision: 5 }],
  ['edited data', (all) => (find(all, 'task.created').data.assignee = 'x'), { code: 'record_altered', revision: 1 }],
  ['edited content', (all) => (delta(all).content = '{}'), { code: 'content_altered', revision: 5 }],
  ['a deleted record', (all) => remove(all, [delta(all)]), { code: 'record_missing', revision: 5 }],
  [
    'an inserted record',
    (all) => {
      all.splice(all.indexOf(delta(all)), 0, structuredClone(delta(all)));
      of(all).forEach(({ header }, index) => (header.revision = index + 1));
    },
    { code: 'record_altered', revision: 6 },
  ],
  [
    'an inserted record with a fresh chain',
    (all, logId) => (all.splice(all.indexOf(delta(all)), 0, structuredClone(delta(all))), rechain(all, logId)),
    { code: 'stream_rewritten', revision: 4 },
  ],
  [
    'swapped records',
    (all) => all.splice(all.indexOf(delta(all)), 2, ...of(all).slice(4, 6).reverse()),
    { code: 'record_missing', revision: 5 },
  ],
  ["a stream's cut tail", (all) => remove(all, of(all).slice(9)), { code: 'record_missing', revision: 10 }],
  ['a deleted stream', (all) => remove(all, of(all)), { code: 'record_missing' }],
  [
    'content removed with no erasure record',
    (all) => Object.assign(delta(all), { salt: null, content: null }),
    { code: 'content_missing', revision: 5 },
  ],
  [
    'a stream rewritten with a fresh chain',
    (all, logId) => ((delta(all).content = '{}'), rechain(all, logId)),
    { code: 'stream_rewritten', revision: 4 },
  ],
  [
    'a stream rewritten, with its seals made to fit',
    (all, logId) => {
      delta(all).content = '{}';
      rechain(all, logId);
      for (const leaf of of(all, 'seals').flatMap(({ data }) => data.leaves))
        if (leaf[0] === victim) leaf[2] = of(all)[leaf[1] - 1].hash;
      rechain(all, logId, 'seals');
    },
    { code: 'seal_invalid', stream: 'seals' },
  ],
  [
    'a changed checkpoint',
    (all, logId) => {
      const { data } = of(all, 'seals').at(-1);
      data.checkpoint = data.checkpoint.replace(/\n\d+\n/, '\n999\n');
      rechain(all, logId, 'seals');
    },
    { code: 'signature_invalid', stream: 'seals' },
  ],
  [
    "the log's tail cut off, seals and all, as an older backup has it",
    (all) => all.splice(all.indexOf(of(all)[3])),
    { code: 'checkpoint_mismatch', stream: null },
  ],
  [
    'a forged decision with valid hashes',
    (all, logId) => {
      const forged = structuredClone(of(all).findLast(({ header }) => header.type === 'task.status_changed'));
      Object.assign(forged.data, { from: 'blocked', to: 'done' });
      Object.assign(forged.data.basis.context, { revision: 12 });
      all.push(forged);
      rechain(all, logId);
    },
    { code: 'decision_differs', revision: 13 },
  ],
];
