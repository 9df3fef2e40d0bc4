import { createHash, createPrivateKey, createPublicKey, sign } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { parseTrust, verifyBundle, type Trust } from '../index.js';
import { isConsistent, isIncluded } from '../tree/proofs.js';

const page = readFileSync('doc/bundles.md', 'utf8').split('## Test vectors')[1];
const hashes = [...page.matchAll(/`([0-9a-f]{64})`/g)].map(([, hash]) => hash);
const [key, checkpoint] = [...page.matchAll(/```text\n(.*?)```/gs)].map(([, block]) => block);
const bundle = readFileSync('doc/examples/bundle.ndjson', 'utf8');

const hex = (digits: string) => Buffer.from(digits, 'hex');
const sha256 = (...parts: (string | Buffer)[]) =>
  parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');

it("the vectors follow from the page's formulas, with none of Runledger's code", () => {
  const logId = 'ab'.repeat(32);
  const lines = bundle.split('\n').filter((line) => line.startsWith('{"format"'));
  const [, header, data] = /"header":(.*?),"data":(.*),"commitment":/.exec(lines[0]);
  const { salt, content } = JSON.parse(lines[0]);
  const commitment = sha256(hex(salt), hex(sha256(content)));
  const leaves = lines
    .flatMap((line) => JSON.parse(line).data.leaves ?? [])
    .map((leaf) => sha256('\0', JSON.stringify(leaf)));
  const two = sha256('\x01', hex(leaves[0]), hex(leaves[1]));
  const three = sha256('\x01', hex(two), hex(leaves[2]));
  expect(hashes).toEqual([
    commitment,
    sha256(`[1,"${logId}",${header},${data},"${commitment}"]`),
    ...leaves,
    two,
    three,
  ]);

  const pkcs8 = hex(`302e020100300506032b657004220420${'01'.repeat(32)}`);
  const privateKey = createPrivateKey({ key: pkcs8, format: 'der', type: 'pkcs8' });
  const typed = Buffer.concat([
    hex('01'),
    createPublicKey(privateKey).export({ format: 'der', type: 'spki' }).subarray(-32),
  ]);
  const origin = `runledger/${logId}`;
  const id = sha256(`${origin}\n`, typed).slice(0, 8);
  expect(key).toBe(`${origin}+${id}+${typed.toString('base64')}\n`);
  const text = `${origin}\n3\n${hex(three).toString('base64')}\n`;
  const signature = Buffer.concat([hex(id), sign(null, Buffer.from(text), privateKey)]);
  expect(checkpoint).toBe(`${text}\n— ${origin} ${signature.toString('base64')}\n`);
});

it('Runledger accepts the example bundle and its proofs', async () => {
  const trust = parseTrust({ keys: [key.trim()], checkpoint }) as Trust;
  expect(await verifyBundle([bundle], trust)).toMatchObject({ ok: true, records: 5, withoutContent: 1, notProved: [] });
  const [, , first, second, third, two, three] = hashes;
  expect(isIncluded(first, 0, { size: 3, root: three }, [second, third])).toBe(true);
  expect(isConsistent({ size: 2, root: two }, { size: 3, root: three }, [third])).toBe(true);
});
