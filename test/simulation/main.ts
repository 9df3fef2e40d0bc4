import { Command, InvalidArgumentError } from '@commander-js/extra-typings';
import { reasons } from '@runledger/protocol';
import { Coverage } from './coverage.js';
import { explain } from './shrink.js';
import { simulate } from './simulate.js';

const seedsPerProgressLine = 1000;

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a whole number of up to nine digits.');
  return Number(text);
}

const options = new Command('npm run simulate --')
  .description('Drive the ledger through seeded faults and races, and check its invariants.')
  .option('--seeds <count>', 'how many seeds to run', wholeNumber, 100_000)
  .option('--from <seed>', 'the first of them', wholeNumber, 0)
  .option('--seed <seed>', 'run this seed alone, and print its history', wholeNumber)
  .option('--keep-going', 'name each failing seed, instead of stopping to shrink the first')
  .option('--coverage', 'list each decision, refusal and mishap with the number of seeds that reached it')
  .addHelpText('after', '\nExample:\n  npm run simulate -- --seeds 2000 --coverage')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

async function runOne(seed: number): Promise<boolean> {
  const history: string[] = [];
  const { failure } = await simulate(seed, { history });
  console.log(failure ? await explain(seed, failure.invariant) : [...history, `Seed ${seed} passes.`].join('\n'));
  return !failure;
}

async function runMany(from: number, count: number): Promise<boolean> {
  const coverage = new Coverage();
  let failures = 0;
  let records = 0;
  for (let done = 1; done <= count; done++) {
    const seed = from + done - 1;
    const { failure, reached, recordCount } = await simulate(seed);
    coverage.add(reached);
    records += recordCount;
    if (failure && !options.keepGoing) {
      console.log(await explain(seed, failure.invariant));
      return false;
    }
    if (failure) console.log(`Seed ${seed} breaks ${failure.invariant}: ${failure.detail}`);
    failures += Number(failure !== undefined);
    if (done % seedsPerProgressLine === 0) console.error(`${done} of ${count} seeds, ${failures} failed`);
  }
  const { missedReasons } = coverage;
  const known = Object.keys(reasons).length;
  if (options.coverage) console.log(coverage.table());
  console.log(`Reached ${known - missedReasons.length} of ${known} reason codes. Missed: ${missedReasons.join(', ')}.`);
  console.log(`${count - failures} of ${count} seeds passed, from seed ${from}, over ${records} records.`);
  return failures === 0;
}

const passed = await (options.seed === undefined ? runMany(options.from, options.seeds) : runOne(options.seed));
process.exitCode = passed ? 0 : 1;
