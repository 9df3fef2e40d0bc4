import type { Contender } from '../race.js';
import type { Setting } from '../scenario.js';
import { openEmmett } from './emmett.js';
import { openBareInsert } from './insert.js';
import { openPaperclip } from './paperclip.js';
import { openRunledger } from './runledger.js';

type Contenders = [ours: Awaited<ReturnType<typeof openRunledger>>, emmett: Contender, ...others: Contender[]];

/** Each has a database of its own on the one PostgreSQL. */
export async function withContenders<Value>(
  { createDatabase, paperclip }: Setting,
  work: (contenders: Contenders) => Promise<Value>,
): Promise<Value> {
  const contenders = [];
  try {
    for (const open of [openRunledger, openEmmett, openBareInsert, ...(paperclip ? [openPaperclip] : [])])
      contenders.push(await open(await createDatabase()));
    return await work(contenders as Contenders);
  } finally {
    for (const contender of contenders) await contender.close();
  }
}
