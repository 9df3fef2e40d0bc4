import type { Author } from '@runledger/protocol';

/** The version of the record format. It is the first element of what is hashed. */
export const recordFormat = 1;

export interface Header {
  author: Author;
  /** The version of the code that derived `data` from the content. */
  extractor: number;
  /** The version of the masker that the content went through. */
  masker: number;
  /** Where an imported record came from. `ref` names its row there, and a snapshot is of a row that gets overwritten. */
  origin?: { at: string; kind: 'event' | 'snapshot'; ref?: string; system: string };
  /** Never decreases within a stream. */
  recordedAt: string;
  /** Dense, from 1. */
  revision: number;
  /** `seq` is dense within the run, from 1. */
  run?: { id: string; seq: number };
  /** Who numbered the record, and in which attempt of the run. A controller's fact has no event id. */
  source?: {
    attempt: number;
    eventId?: string;
    instanceId: string;
    kind: 'runner' | 'control_plane' | 'controller';
    seq: number;
  };
  stream: string;
  /** Null for the streams that belong to the whole log, such as tokens and rules. */
  tenant: string | null;
  type: string;
}

/** All that rules may read. It is permanent, so it holds identifiers, codes and counts, and no free text. */
export type Data = Readonly<Record<string, unknown>>;

/** The erasable part. `text` is canonical JSON, in which NUL and lone surrogates are escapes. */
export interface Content {
  /** 16 random bytes, in hex. */
  salt: string;
  text: string;
}

/** A record that has been given its place in a stream's hash chain. */
export interface ChainedRecord {
  header: Header;
  data: Data | null;
  /** The canonical JSON of `header` and `data`: the bytes that were hashed, and that a store keeps. */
  headerJson: string;
  dataJson: string | null;
  content: Content | null;
  /** In hex. Null when the record never had content. It outlives an erasure. */
  commitment: string | null;
  hash: string;
}

/** Opaque outside this library. Positions compare as strings, in commit order. */
export type Position = string;

/** What a fold needs of a record. */
export interface RecordOutline {
  position: Position;
  header: Header;
  data: Data | null;
}

export interface StoredRecord extends RecordOutline {
  format: number;
  /** Null when the record has none, or it was erased. */
  content: Content | null;
  commitment: string | null;
  hash: string;
}

/** The last record of a stream: what the next append builds on. */
export interface Head {
  revision: number;
  hash: string;
  recordedAt: string;
}
