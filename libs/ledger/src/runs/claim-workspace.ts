import { ledgerAuthor, workspaceHolder } from '@runledger/domain';
import type { Caller } from '../access/caller.js';
import type { Ledger } from '../ledger.js';
import { refusedBy, Rejection, type Answer } from '../rejection.js';

/** How long a claim is left to its claimant. Safety does not depend on it: a voided claim can never be used. */
const claimGraceMs = 2000;
const maxClaims = 20;

/** Runs a command that takes the task's workspace. The claim is made only once the rules would accept the command. */
export async function withWorkspace<Value>(
  ledger: Ledger,
  caller: Caller,
  target: { taskId: string; runId: string },
  command: () => Promise<Answer<Value>>,
): Promise<Answer<Value>> {
  for (let claims = 0; claims < maxClaims; claims++) {
    const answer = await command();
    if (!(answer instanceof Rejection) || answer.code !== 'workspace_claim_lost') return answer;
    const busy = await claim(ledger, caller, target);
    if (busy) return busy;
  }
  return refusedBy('workspace_busy');
}

async function claim(
  ledger: Ledger,
  { tenant, author }: Caller,
  target: { taskId: string; runId: string },
): Promise<Rejection | undefined> {
  const { task } = await ledger.reader.read(tenant, target.taskId);
  const { stream, newest } = await ledger.workspaces.read(tenant, task.workspace ?? '');

  if (newest) {
    const claimant = newest.taskId === task.id ? task : (await ledger.reader.read(tenant, newest.taskId)).task;
    if (claimant.workspaceClaim < newest.revision) {
      if (claimant === task) return undefined;
      const isFresh = Date.parse(ledger.clock()) - Date.parse(newest.at) < claimGraceMs;
      if (isFresh) return refusedBy('workspace_busy', { taskId: claimant.id });
      const voided = {
        type: 'workspace.claim_voided',
        author: ledgerAuthor,
        data: { claim: newest.revision },
      } as const;
      // The claimant may have used the claim meanwhile, so the next round looks at it again.
      await ledger.writer.transact(tenant, claimant.id, (transaction) => transaction.submit(voided));
      return undefined;
    }
    if (claimant !== task && workspaceHolder(claimant)) return undefined;
  }
  await stream.tryAppend(newest?.revision ?? 0, { type: 'workspace.claimed', author, data: target });
  return undefined;
}
