import type { Claim } from '@runledger/domain';
import type { StartedRun } from '@runledger/ledger';

export interface Controller {
  name: string;
  host: string;
  alive: boolean;
}

/** An agent's process, and what it really did. */
export interface AgentProcess {
  name: string;
  taskId: string;
  started: StartedRun;
  /** The source and session of this attempt, with the mode and placement of its run. */
  claim: Claim;
  host: string;
  pid: number;
  alive: boolean;
  /** The provider's session, once it has called the provider. */
  session: string | null;
  /** It has given its result, and touches nothing more. */
  finished: boolean;
  /** It knows that the ledger has its terminal event. */
  signedOff: boolean;
  /** The calls whose side effects happened. */
  effects: string[];
  /** The requests whose answers its controller has handed it. */
  answered: Set<string>;
}

/** What the ledger told a sender that it had stored. */
export interface Acknowledgement {
  runId: string;
  instanceId: string;
  seq: number;
  cursor: number;
}

/** What is really so, whatever the log says. */
export class Reality {
  /** The dead ones too. */
  readonly controllers: Controller[] = [];
  readonly processes: AgentProcess[] = [];
  /** Runs that an operator vouched for, having made sure that they will never have a process again. */
  readonly condemned = new Set<string>();
  readonly acknowledgements: Acknowledgement[] = [];
  /** By the id that the ledger gave. */
  readonly messages = new Map<string, { taskId: string; body: string }>();
  readonly bodiesSeen = new Set<string | null>();

  get livingControllers(): Controller[] {
    return this.controllers.filter(({ alive }) => alive);
  }

  processOf(runId: string, attempt: number): AgentProcess | undefined {
    return this.processes.find(({ started: { run } }) => run.id === runId && run.attempt === attempt);
  }

  condemn(runId: string): void {
    this.condemned.add(runId);
    for (const process of this.processes) if (process.started.run.id === runId) process.alive = false;
  }
}
