import { text as readAll } from 'node:stream/consumers';
import { Option } from '@commander-js/extra-typings';
import type { TaskView } from '@runledger/client';
import { clientCommand } from '../../command.js';
import { connect } from '../../connection/connect.js';
import { Failure } from '../../failure.js';
import { printChange, standingLines } from '../../present/task.js';
import { print } from '../../terminal/output.js';

const textOf = async (operand: string): Promise<string> => (operand === '-' ? readAll(process.stdin) : operand);

export const message = clientCommand(
  'message',
  "Send a message to a task's agent.",
  "task message fix-login 'Keep the old cookie name'",
)
  .argument('<task>')
  .argument('<text>', 'the message, or - to read it from standard input')
  .option('--key <key>', 'makes it safe to run this command again: one key sends one message')
  .action(async (id, text, options, self) => {
    const body = await textOf(text);
    if (body === '') self.error('error: the message is empty');
    const connection = connect(options);
    const { ledger } = connection;
    const receipt = await ledger.sendMessage(id, body, { idempotencyKey: options.key });
    // The message is in, so a failure to say what follows must not make anyone send it again.
    const standing = await ledger
      .getTask(id, { retryMs: 0 })
      .then((task) => standingLines(connection, task))
      .catch(() => []);
    print(receipt, () => [
      `Message ${receipt.messageId} ${receipt.duplicate ? 'had already been' : 'was'} sent to ${id}.`,
      ...standing,
    ]);
  });

export const answer = clientCommand(
  'answer',
  "Answer an agent's question, or decide an approval.",
  "task answer fix-login 'Use the staging database'",
  'task answer fix-login --approve',
)
  .argument('<task>')
  .argument('[text]', 'the answer, or - to read it from standard input')
  .option('--request <id>', 'which request (default: the only open one)')
  .option('--approve', 'grant the approval')
  .addOption(new Option('--deny', 'deny the approval').conflicts('approve'))
  .action(async (id, text, options, self) => {
    const approved = options.deny ? false : options.approve;
    if (text === undefined && approved === undefined) self.error('error: give an answer, --approve or --deny');
    const connection = connect(options);
    const { ledger } = connection;
    const request = options.request ?? onlyRequest(await ledger.getTask(id));
    const body = { answer: text === undefined ? undefined : await textOf(text), approved };
    await printChange(connection, `Answered ${request}.`, await ledger.answerRequest(id, request, body));
  });

function onlyRequest({ requests }: TaskView): string {
  const [first, second] = requests;
  if (!first) throw new Failure('request_not_open', 'The task has no open question or approval.');
  if (!second) return first.id;
  const ids = requests.map(({ id }) => id).join(', ');
  throw new Failure('request_ambiguous', `Several requests are open: ${ids}. Name one with --request.`);
}
