import type { Verification } from '@runledger/protocol';

type Statements = Pick<Verification, 'proved' | 'notProved'>;

const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

/** What a verification with no broken chain or seal has shown, and what it has not. */
export function statementsOf(
  found: Omit<Verification, keyof Statements>,
  withContent: boolean,
  keptSize: number | undefined,
): Statements {
  const { records, streams, withoutContent, unsealed, decisions, checkpoint, tenant } = found;
  const statements: Statements = { proved: [], notProved: [] };
  const say = (holds: boolean, proved: string | null, notProved: string): void => {
    if (!holds) statements.notProved.push(notProved);
    else if (proved !== null) statements.proved.push(proved);
  };

  statements.proved.push(
    `The hash chains of ${counted(records, 'record')} in ${counted(streams, 'stream')} are whole.`,
  );
  const erasures = withoutContent > 0 ? `, and the erasure of ${counted(withoutContent, 'record')} is on record` : '';
  say(withContent, `All content is what was recorded${erasures}.`, 'Content was left out, so none of it was checked.');
  say(
    checkpoint !== null,
    `The checkpoint of size ${checkpoint?.size ?? 0} seals ${unsealed === 0 ? 'every record' : counted(records - unsealed, 'record')}.`,
    'There is no checkpoint.',
  );
  say(unsealed === 0, null, `Not sealed, so anyone could have written them: ${counted(unsealed, 'record')}.`);
  if (checkpoint) {
    say(
      tenant === null,
      'No record that the checkpoint seals is missing.',
      'This is part of a log. Whole tasks, or the later records of a task, could have been left out.',
    );
    say(
      found.keyTrusted,
      'A key that you gave, or its successor, signed that checkpoint.',
      `The key came from the bundle itself, so anyone could have made it all. Compare it with one from elsewhere: ${checkpoint.key}`,
    );
  }
  say(
    keptSize !== undefined,
    `The log extends the kept checkpoint of size ${keptSize ?? 0}.`,
    "No kept checkpoint was given, so this could be an older copy, or a log rewritten by the key's holder.",
  );
  say(
    found.ok,
    `Replaying ${counted(decisions, 'decision')} under the recorded rules and context gave the same results.`,
    'Some decisions did not follow their rules.',
  );
  return statements;
}
