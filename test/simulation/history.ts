import type { ChainedRecord } from '@runledger/log';
import type { Scenario } from './scenario.js';

const telling = ['to', 'state', 'strategy', 'runnerDisposition', 'attempt', 'generation', 'automatic', 'code', 'claim'];

/** One line, with the few fields that tell the story. */
export function describeRecord({ header, data }: ChainedRecord): string {
  const fields = telling
    .filter((key) => data?.[key] !== undefined && typeof data[key] !== 'object')
    .map((key) => `${key}=${data?.[key]}`);
  return [header.run?.id, header.type, ...fields, data?.basis && `(${data.reason})`].filter(Boolean).join(' ');
}

export function describeSetting({ policy, tasks }: Scenario): string[] {
  const isSet = (value: unknown) => (Array.isArray(value) ? value.length > 0 : value !== null);
  return [
    `policy ${JSON.stringify(policy, (key, value) => (key === 'permanentCodes' ? undefined : value))}`,
    ...tasks.map(({ id, title, ...rest }) => {
      const fields = Object.entries(rest).filter(([, value]) => isSet(value));
      return `task ${id} ${fields.map(([key, value]) => `${key}=${value}`).join(' ')}`;
    }),
  ];
}
