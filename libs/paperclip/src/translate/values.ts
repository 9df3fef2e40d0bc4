import { limits, scalars } from '@runledger/protocol';
import { z } from 'zod';

/** Paperclip's text columns are free, and `data` is not. The content keeps the text as it was. */
export const asCode = (text: unknown): string => (z.validate(scalars.code, text) ? text : 'unreadable');

export const asId = (text: string): string =>
  text.slice(0, limits.idLength).replace(/[\p{Cc}\p{Cs}]/gu, '\ufffd') || '\ufffd';

export const asCount = (value: unknown): number | undefined =>
  typeof value === 'number' && value >= 0 && value <= 1e12 ? Math.round(value) : undefined;

export const listAt = (json: unknown): unknown[] => (Array.isArray(json) ? json : []);

export const latest = (first: string, ...others: (string | null | undefined)[]): string =>
  others.reduce<string>((newest, time) => (time && time > newest ? time : newest), first);
