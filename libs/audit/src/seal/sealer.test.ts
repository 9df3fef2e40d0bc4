import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, jest } from '@jest/globals';
import { MemoryLog } from '@runledger/log';
import { copyRecords, extendsKept } from '../index.js';
import { parseCheckpoint } from '../notes/checkpoint.js';
import { faultOf, person, rig, verify } from '../testing/rig.js';

const leavesOf = async (log: MemoryLog) =>
  (await log.load('seals', 0)).records.map(({ data }) =>
    (data.leaves as string[][]).map(([stream, revision]) => `${stream}@${revision}`),
  );

describe('sealing', () => {
  it('takes the heads that changed, and nothing while the log is idle', async () => {
    const { log, seal, task, say, seals, newSealer } = await rig();
    await task('a');
    await task('b');
    expect((await seals.status()).unsealedSince).not.toBeNull();
    await seal();
    await seal();
    await newSealer().sealAll();
    expect((await seals.status()).unsealedSince).toBeNull();
    await say('a', 'More');
    await seal();
    expect(await leavesOf(log)).toEqual([['rules@1', 'task-default/a@2', 'task-default/b@2'], ['task-default/a@3']]);
  });

  it.each(['an index that was emptied', 'a crash before the index was written'])(
    'seals no head twice after %s',
    async (loss) => {
      const { log, seal, task, seals, newSealer } = await rig();
      await task('a');
      if (loss.includes('crash')) jest.spyOn(seals.index, 'add').mockRejectedValueOnce(new Error('Crashed'));
      await seal().then(
        () => seals.index.clear(),
        () => undefined,
      );
      await task('b');
      await newSealer().sealAll();
      expect(await leavesOf(log)).toEqual([['rules@1', 'task-default/a@2'], ['task-default/b@2']]);
    },
  );

  it('proves every task of many seals, and growth from each kept checkpoint', async () => {
    const { seal, task, part, whole, key, seals, log } = await rig();
    const kept = [];
    for (const count of [1, 2, 1100, 3, 7]) {
      await Promise.all(Array.from({ length: count }, (_, n) => task(`t${kept.length}-${n}`)));
      kept.push(await seal());
    }
    expect((await leavesOf(log)).map(({ length }) => length)).toEqual([2, 2, 500, 500, 100, 3, 7]);
    expect(await verify(await part(), [key])).toMatchObject({ ok: true, streams: 1114, unsealed: 0 });
    expect(await verify(await whole(), [key], kept[1])).toMatchObject({ ok: true, unsealed: 0 });
    for (const note of kept) {
      const checkpoint = parseCheckpoint(note);
      const { latest } = await seals.status(checkpoint.size);
      const forked = { ...checkpoint, root: '0'.repeat(64) };
      expect([extendsKept(checkpoint, latest), extendsKept(forked, latest)]).toEqual([true, false]);
      expect(await faultOf(await part({ task: 't0-0', since: checkpoint.size }), [key], note)).toBeUndefined();
    }
    expect(await faultOf(await part({ task: 't0-0' }), [key], kept[1])).toBe('checkpoint_mismatch');
  });

  it('refuses a stream whose sealed head has changed, and goes on with the others', async () => {
    const { log, seal, task, say, seals, warnings } = await rig();
    await task('a');
    await seal();
    await say('a', 'More');
    await task('b');
    const readGrowth = log.readGrowth.bind(log);
    jest.spyOn(log, 'readGrowth').mockImplementationOnce(async (range) => {
      const page = await readGrowth(range);
      page.streams.find(({ stream }) => stream === 'task-default/a').from.hash = '0'.repeat(64);
      return page;
    });
    await seal();
    expect((await leavesOf(log))[1]).toEqual(['task-default/b@2']);
    expect([(await seals.status()).refused, warnings]).toEqual([1, [expect.stringContaining('task-default/a')]]);
  });

  it('signs no log that does not extend the last one it signed, until an operator accepts that', async () => {
    const first = await rig();
    await first.seal();
    const older = new MemoryLog(first.log.id);
    await copyRecords(older, [await first.whole()]);
    await first.task('lost');
    const kept = await first.seal();

    const { seal, task, seals, whole, warnings, key } = await rig(older);
    await seals.keys.keepSigned(kept);
    await task('other');
    await seal();
    await seal();
    expect([(await seals.status()).halted, warnings.length]).toEqual([expect.stringContaining('has stopped'), 1]);
    expect(await leavesOf(older)).toEqual([['rules@1']]);
    expect(await faultOf(await whole())).toBe('checkpoint_mismatch');

    rmSync(seals.keys.checkpointFile);
    await seal();
    expect((await seals.status()).halted).toBeNull();
    expect([await faultOf(await whole(), [key]), await faultOf(await whole(), [key], kept)]).toEqual([
      undefined,
      'checkpoint_mismatch',
    ]);
  });
});

describe('keys', () => {
  it('are trusted through their rotations, and a new key needs no old one', async () => {
    const { seal, seals, whole, part, key } = await rig();
    await seal();
    const second = (await seals.keys.rotate(person.author)).key.text;
    const third = (await seals.keys.rotate(person.author)).key.text;
    await seal();
    for (const given of [key, second, third])
      for (const bundle of [await whole(), await part()])
        expect(await verify(bundle, [given])).toMatchObject({ ok: true, keyTrusted: true, checkpoint: { key: third } });
  });

  it("of another data folder are not trusted on the log's word", async () => {
    const one = await rig();
    await one.seal();
    const two = await rig(one.log);
    await two.task('a');
    await two.seal();
    expect(await faultOf(await one.whole(), [one.key])).toBe('key_untrusted');
    expect(await faultOf(await one.whole(), [one.key, two.key])).toBeUndefined();
    await one.task('b');
    await one.seal();
    expect(await faultOf(await one.whole(), [one.key])).toBeUndefined();
  });

  it('stop signing in every folder that has a copy, once they are rotated in one', async () => {
    const one = await rig();
    const two = await rig(one.log, { key: readFileSync(join(one.dataDir, 'seal.key'), 'utf8') });
    await one.seals.keys.rotate(person.author);
    await two.seal();
    const { ok, checkpoint } = await verify(await two.whole(), [one.key]);
    expect([ok, checkpoint.key === one.key]).toEqual([true, false]);
  });

  it('stay as they were if the rotation cannot be recorded', async () => {
    const { seals, log, key } = await rig();
    jest.spyOn(log, 'append').mockRejectedValueOnce(new Error('Unreachable'));
    await expect(seals.keys.rotate(person.author)).rejects.toThrow('Unreachable');
    expect((await seals.status()).key).toBe(key);
  });
});
