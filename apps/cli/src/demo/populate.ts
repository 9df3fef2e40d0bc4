import { Runledger } from '@runledger/client';
import { falseReview, lostSession, unappliedResult } from './incidents.js';
import { doJob, openWork, recoveries, routineJobs } from './ordinary.js';
import { hours, minutes, type Past } from './past.js';
import { Stage } from './stage.js';

/** Plays the last two days against an empty ledger whose clock is `past`. */
export async function populate(url: string, adminToken: string, past: Past): Promise<void> {
  const admin = new Runledger({ url, token: adminToken });
  const client = async (role: 'operator' | 'controller', name: string): Promise<Runledger> =>
    new Runledger({ url, token: (await admin.createToken({ role, name })).token });
  const stage = new Stage(await client('operator', 'on-call'), await client('controller', 'controller'), past);

  for (const job of routineJobs) {
    await doJob(stage, job);
    past.pass(90 * minutes);
  }
  await recoveries(stage);
  past.until(6 * hours);
  await lostSession(stage);
  past.until(4 * hours);
  await unappliedResult(stage);
  past.until(2 * hours);
  await falseReview(stage);
  past.until(4 * minutes);
  await openWork(stage);
  past.until(0);
}
