import {
  answerRequest,
  attestStop,
  editTask,
  Rejection,
  retryTask,
  sendMessage,
  steerTask,
  type Caller,
} from '@runledger/ledger';
import type { BodyOf } from '@runledger/protocol';
import type { Request } from '../world/network.js';
import { callerOf, type World } from '../world/world.js';

/** Something that a person wants done. Its key makes it safe to send any number of times. */
export interface Wish<Value = unknown> {
  what: string;
  request: Request<Value>;
}

const person = (world: World): Caller => ({
  ...callerOf('person', world.dice.pick(['person1', 'person2'])),
  idempotencyKey: world.newId('key'),
});

export function message(world: World, taskId: string): Wish {
  const caller = person(world);
  const body = world.newId('m');
  return {
    what: `message ${body} to ${taskId}`,
    request: async (ledger) => {
      const answer = await sendMessage(ledger, caller, taskId, { clientRequestId: body, body });
      if (!(answer instanceof Rejection)) world.reality.messages.set(answer.messageId, { taskId, body });
      return answer;
    },
  };
}

export function edit(world: World, taskId: string, change: BodyOf<'editTask'>): Wish {
  const caller = person(world);
  return {
    what: `edit ${taskId} ${JSON.stringify(change)}`,
    request: (ledger) => editTask(ledger, caller, taskId, change),
  };
}

export function steer(world: World, taskId: string, type: Parameters<typeof steerTask>[3]): Wish {
  const caller = person(world);
  return { what: `${type} ${taskId}`, request: (ledger) => steerTask(ledger, caller, taskId, type) };
}

export function retry(world: World, taskId: string, observedRunId: string) {
  const caller = person(world);
  return {
    what: `retry ${observedRunId} of ${taskId}`,
    request: (ledger: Parameters<typeof retryTask>[0]) => retryTask(ledger, caller, taskId, { observedRunId }),
  };
}

export function answer(world: World, taskId: string, requestId: string): Wish {
  const caller = person(world);
  const body = { answer: 'Go on.', approved: world.dice.chance(0.7) };
  return { what: `answer ${requestId}`, request: (ledger) => answerRequest(ledger, caller, taskId, requestId, body) };
}

/** An operator vouches only for what they have made true. */
export function attest(world: World, taskId: string, runId: string): Wish {
  const caller = person(world);
  world.reality.condemn(runId);
  return {
    what: `attest ${runId} of ${taskId}`,
    request: (ledger) => attestStop(ledger, caller, taskId, { runId, reason: 'Its machine is off.' }),
  };
}
