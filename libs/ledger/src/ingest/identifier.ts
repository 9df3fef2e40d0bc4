import { sha256Hex } from '@runledger/log';
import { canonicalJson } from '@runledger/protocol';

/** `data` is permanent and holds no free text, so a name that is not shaped like an identifier is kept as its digest. */
export const identifier = (name: string): string =>
  /^[\w.:@/+=[\]-]{1,240}$/.test(name) ? name : `sha256:${sha256Hex(canonicalJson(name))}`;
