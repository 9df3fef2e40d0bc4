import { z } from 'zod';
import { limits } from './limits.js';

export const id = z
  .string()
  .min(1)
  .max(limits.idLength)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'must hold no control character or lone surrogate');

/** URL parsers drop the path segments "." and "..", so no route could ever name such an id. */
export const pathId = id.refine((value) => value !== '.' && value !== '..', 'must not be "." or ".."');

/** A code is stored for ever, so its shape leaves no room for free text. */
export const code = z.string().regex(/^[A-Za-z0-9][\w.:/-]{0,159}$/, 'must be a code such as "provider_timeout"');

export const text = z.string().min(1).max(limits.textLength);
export const count = z.int().nonnegative();
export const revision = z.int().positive();
export const time = z.iso.datetime({ offset: true });

export const moment = z
  .string()
  .refine(
    (value) => /^[1-9]\d{0,14}$/.test(value) || time.safeParse(value).success,
    'must be a revision, or a time with its zone such as 2027-01-31T09:30:00Z',
  )
  .describe('A revision, or a time. A time in whole seconds takes in all of that second.');

export const rulesName = z
  .string()
  .regex(/^(current|[0-9a-f]{6,64})$/, 'must be "current", or at least the first 6 digits of a policy\'s id')
  .describe('"current", or the id of a policy that has been in force. Its first 6 digits are enough.');

/** As `toISOString` spells it, so that two of them compare as strings. */
export const utcTime = z.iso.datetime({ precision: 3 });
