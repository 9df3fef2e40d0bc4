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
