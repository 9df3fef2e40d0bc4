import type { Route } from '@runledger/protocol';

/** A route table without its schemas, which would load zod. The compiler holds the two together. */
export type Endpoints<Table extends Record<string, Route>> = {
  [Name in keyof Table]: readonly [Table[Name]['method'], Table[Name]['path']];
};
