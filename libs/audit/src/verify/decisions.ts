import type { Rules } from '@runledger/domain';
import { Replayer } from '@runledger/history';
import { parseTaskStream, rulesOf } from '@runledger/ledger';
import type { ChainedRecord } from '@runledger/log';
import { policySchema, type Fault, type Mismatch } from '@runledger/protocol';
import { rulesStream } from '../seal/records.js';
import { Broken } from './fault.js';

export const maxFaults = 100;

const details: Record<Mismatch['cause'], string> = {
  decision_differs: 'The rules do not give the decision that was recorded.',
  decision_missing: 'The rules call for a decision that was not recorded.',
  engine_changed: 'Another version of the rules engine decided this, and otherwise. Verify with that version too.',
  rules_unknown: 'It was decided under a policy that was never activated.',
  record_unreadable: 'The rules cannot read this record, so the rest of its task was not replayed.',
};

/** Replays each task's decisions as its records go by. It keeps the state of the tasks that are not over. */
export class Decisions {
  count = 0;
  readonly faults: Fault[] = [];
  readonly rules = new Map<string, Rules>();
  private readonly tasks = new Map<string, Replayer>();

  add(record: ChainedRecord): void {
    const { stream, revision } = record.header;
    if (stream === rulesStream) {
      const policy = policySchema.safeParse(record.data?.policy).data;
      if (!policy)
        throw new Broken('policy_unknown', 'This program cannot read its policy. Upgrade it.', stream, revision);
      const rules = rulesOf(policy);
      this.rules.set(rules.id, rules);
      return;
    }
    const task = revision === 1 ? parseTaskStream(stream) : undefined;
    if (task) this.tasks.set(stream, new Replayer(task.taskId, (id) => this.rules.get(id)));
    if (record.data) this.tasks.get(stream)?.add(record);
  }

  finish(stream: string): void {
    const { decisions = 0, mismatches = [] } = this.tasks.get(stream)?.finish() ?? {};
    this.tasks.delete(stream);
    this.count += decisions;
    for (const { cause, revision } of mismatches.slice(0, maxFaults - this.faults.length))
      this.faults.push({ code: cause, detail: details[cause], stream, revision, line: null });
  }

  finishAll(): void {
    for (const stream of this.tasks.keys()) this.finish(stream);
  }
}
