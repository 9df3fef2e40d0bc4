import { readFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { startDemo } from '../cli/testing/demo.js';
import { timeless } from '../cli/testing/ledger.js';

const comparable = (text: string) =>
  timeless(text)
    .replace(/\d\d:\d\d:\d\dZ/g, 'TIME')
    .replace(/\d+ h ago/g, 'AGO')
    .replace(/\s+/g, ' ')
    .trim();

/** Each block of commands, with the lines of the block of output that follows it. */
function examplesOf(page: string) {
  const blocks = readFileSync(page, 'utf8').matchAll(/^```sh\n(.*?)\n```\n(?:\n```text\n(.*?)\n```)?/gms);
  return [...blocks].map(([, commands, shown = '']) => ({
    commands: commands.split('\n').filter((line) => /^(npx )?runledger /.test(line)),
    shown: shown.split(/[\n…]/),
  }));
}

it.each(['README.md', 'doc/incidents.md', 'doc/changing-rules.md', 'doc/read-models.md'])(
  'the commands of %s run on the demo, and print what it shows',
  async (page) => {
    const { me, demo, dataDir } = await startDemo();
    const examples = examplesOf(page);
    expect(examples.flatMap(({ commands }) => commands).length).toBeGreaterThan(3);

    for (const { commands, shown } of examples) {
      let output = '';
      for (const command of commands) {
        const ran = await me.shell(command.replace(/^npx /, ''), { env: { RUNLEDGER_DATA: dataDir } });
        const status = Number(command.endsWith('# exits with 1'));
        expect({ command, ...ran }).toMatchObject({ command, status });
        output += ran.stdout;
      }
      for (const line of shown) expect(comparable(output)).toContain(comparable(line));
    }
    await demo.stop();
  },
  120_000,
);
