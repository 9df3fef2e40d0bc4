import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { clientCommand, command, group } from '../../command.js';
import { connect } from '../../connection/connect.js';
import { Failure } from '../../failure.js';
import { caseFileName, caseText, runCases, type CaseResult } from '../../history/cases.js';
import { readPolicy } from '../../history/files.js';
import { indented } from '../../history/words.js';
import { print } from '../../terminal/output.js';
import { commandLine } from '../../terminal/shell.js';
import { counted, number } from '../../terminal/text.js';

const example = 'case save fix-login --out cases';

const save = clientCommand('save', 'Save a task as a test case: no content, and expectations to edit.', example)
  .argument('<task>')
  .requiredOption('--out <dir>', 'the folder of cases')
  .option('--at <revision|time>', 'as the task stood then')
  .option('--force', 'replace the file, if there is one')
  .action(async (task, { out, at, force, ...options }) => {
    const saved = await connect(options).ledger.history.getCase(task, { at });
    const file = join(out, caseFileName(task, at === undefined ? undefined : Number(saved.context.revision)));
    if (!force && existsSync(file))
      throw new Failure('case_exists', `${file} exists, and may have been edited. Add --force to replace it.`);
    await mkdir(out, { recursive: true });
    await writeFile(file, caseText(saved));
    print({ file }, () => [
      `Saved ${file}. Edit its "expect" to say what should be, and then test a policy:`,
      `  ${commandLine('rules test', [out], { rules: 'FILE' })}`,
    ]);
  });

export const cases = group('case', 'Turn incidents into tests.', example, [save]);

const resultLines = ({ file, passed, unmet, error }: CaseResult): string[] => [
  `${passed ? 'ok  ' : 'FAIL'}  ${file}`,
  ...indented(
    [
      ...(error === undefined ? [] : [error]),
      ...unmet.map(({ path, expected, actual }) => {
        const found = actual === undefined ? 'the view has no such key' : `it is ${JSON.stringify(actual)}`;
        return `${path}: expected ${JSON.stringify(expected)}, but ${found}`;
      }),
    ],
    '        ',
  ),
];

export const test = command(
  'test',
  'Check a folder of saved cases against a policy. It needs no server, and exits with 1 if one fails.',
  'rules test cases --rules policy.yaml',
)
  .argument('<dir>')
  .option('--rules <file>', 'the policy (default: the one that each case was saved under)')
  .action(async (folder, { rules }) => {
    const results = await runCases(folder, rules === undefined ? undefined : await readPolicy(rules));
    const passed = results.filter((result) => result.passed).length;
    const failed = results.length - passed;
    print({ passed, failed, cases: results }, () => [
      ...results.flatMap(resultLines),
      '',
      `${number(passed)} of ${counted(results.length, 'case')} passed.`,
    ]);
    if (failed > 0) process.exitCode = 1;
  });
