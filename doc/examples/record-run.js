import { Runledger } from 'runledger';

const ledger = new Runledger({ url: process.env.RUNLEDGER_URL, token: process.env.RUNLEDGER_TOKEN });
const task = await ledger.createTask({ title: 'Say hello', assignee: 'greeter' });

const run = await ledger.startRun(task.id, { agent: 'greeter' });
await run.write('turn.started');
await run.write('item.completed', { kind: 'agentMessage', channel: 'final', text: 'Hello!' }, { itemId: 'answer' });
await run.finish({ summary: 'Said hello.' });

console.log(task.id, (await ledger.getTask(task.id)).status);
