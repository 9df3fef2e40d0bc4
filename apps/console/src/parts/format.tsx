import { useSyncExternalStore, type ReactNode } from 'react';

const numbers = new Intl.NumberFormat('en');
const clocks = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const dates = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'long' });

export const number = (value: number): string => numbers.format(value);
export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
export const clock = (time: string): string => clocks.format(new Date(time));
export const dateTime = (time: string): string => dates.format(new Date(time));
export const dollars = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
export const shortId = (digest: string): string => digest.slice(0, 8);

export const spaced = (code: string): string => code.replaceAll('_', ' ');
export const capitalised = (code: string): string => code.charAt(0).toUpperCase() + spaced(code.slice(1));

const units = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
] as const;

export function duration(ms: number): string {
  const unit = units.find(([, size]) => ms >= size);
  if (unit) return `${Math.round(ms / unit[1])} ${unit[0]}`;
  return ms < 1000 ? `${Math.round(ms)} ms` : `${Number((ms / 1000).toFixed(1))} s`;
}

const tickMs = 5000;
const tick = (): number => Math.ceil(Date.now() / tickMs) * tickMs;

function everyTick(notify: () => void): () => void {
  const timer = setInterval(notify, tickMs);
  return () => clearInterval(timer);
}

export function Ago({ time }: { time: string }): ReactNode {
  const ageMs = useSyncExternalStore(everyTick, tick) - Date.parse(time);
  return (
    <time dateTime={time} title={dateTime(time)}>
      {ageMs < 60_000 ? 'just now' : `${duration(ageMs)} ago`}
    </time>
  );
}

export function Clock({ time }: { time: string }): ReactNode {
  return (
    <time dateTime={time} title={dateTime(time)}>
      {clock(time)}
    </time>
  );
}
