import { z } from 'zod';
import { limits } from '../limits.js';

/** The roles that a token can be issued with. A runner's token comes from starting a run. */
export const roleSchema = z.enum(['admin', 'operator', 'controller', 'auditor', 'monitor']);
export type Role = z.infer<typeof roleSchema> | 'runner';

export interface Route {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  path: string;
  summary: string;
  /** Who may call it besides an admin. 'public' needs no token. */
  roles: readonly Role[] | 'public';
  /** It takes the code of a sign-in link in place of a token. */
  signsIn?: true;
  /** It writes nothing, and is a POST only because it takes a body. */
  reads?: true;
  /** The status of a success, when it is not 200. */
  status?: number;
  params?: z.ZodObject;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** The body is a list: one value, an array or NDJSON. `body` describes a single item. */
  batch?: true;
  response: z.ZodType;
  /** The answer is a stream of server-sent events. `response` describes a single one. */
  stream?: true;
  /** The answer is text of this media type, not JSON. */
  text?: string;
  /** It is answered under overload too, since it is how overload is seen. */
  unmetered?: true;
}

export const route = <const Definition extends Route>(definition: Definition): Definition => definition;

export const readers = ['operator', 'controller', 'auditor'] as const;

export const flag = z.stringbool();

export const pageSize = (fallback: number): z.ZodDefault<z.ZodCoercedNumber<number>> =>
  z.coerce.number<number>().int().min(1).max(limits.pageItems).default(fallback);

export const paged = <Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; nextCursor: z.ZodNullable<z.ZodString> }> =>
  z.object({ items: z.array(item), nextCursor: z.string().nullable() });
