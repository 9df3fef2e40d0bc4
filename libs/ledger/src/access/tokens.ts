import { randomBytes } from 'node:crypto';
import { ledgerAuthor } from '@runledger/domain';
import { sha256Hex, type Log, type RecordOutline } from '@runledger/log';
import { routes, type Author, type BodyOf, type ResponseOf, type TokenView } from '@runledger/protocol';
import { z } from 'zod';
import type { Clock } from '../clock.js';
import { Rejection, type Answer } from '../rejection.js';
import { contentsAt } from '../streams/contents.js';
import { FollowedStream } from '../streams/followed-stream.js';
import { textAt } from '../streams/texts.js';
import { defaultTenant } from './caller.js';

const issued = routes.revokeToken.response
  .pick({ id: true, role: true, tenant: true, expiresAt: true })
  .extend({ secretHash: z.string() });
const revoked = z.object({ id: z.string() });
const keyRegistered = z.object({ id: z.string(), publicKey: z.string() });

export type Grant = Omit<TokenView, 'name'> & { revision: number };

export const newSecret = (): string => `rl_${randomBytes(32).toString('base64url')}`;

/** Who may call the ledger. The log keeps a token's hash, and its holder's name as content that can be erased. */
export class Tokens {
  readonly stream: FollowedStream;
  private readonly byId = new Map<string, Grant>();
  private readonly byHash = new Map<string, Grant>();
  /** The public halves of the keys that sign runners' tokens. */
  readonly publicKeys = new Map<string, string>();

  constructor(private readonly store: { log: Log; clock: Clock }) {
    this.stream = new FollowedStream(store, 'tokens', null, (record) => this.apply(record));
  }

  /** The grant of a secret, revoked and expired ones too. */
  find(secret: string): Grant | undefined {
    return this.byHash.get(sha256Hex(secret));
  }

  get(id: string): Grant | undefined {
    return this.byId.get(id);
  }

  async issue(
    author: Author,
    request: BodyOf<'createToken'>,
    secret = newSecret(),
  ): Promise<Answer<ResponseOf<'createToken'>>> {
    const { role, name, tenant = defaultTenant } = request;
    const expiresAt = request.expiresAt === undefined ? null : new Date(request.expiresAt).toISOString();
    if (expiresAt !== null && expiresAt <= this.store.clock())
      return new Rejection(400, 'invalid_request', 'expiresAt is in the past.');
    const data = { id: randomBytes(8).toString('hex'), role, tenant, expiresAt, secretHash: sha256Hex(secret) };
    await this.stream.update(() =>
      this.find(secret) ? undefined : { type: 'token.issued', author, data, content: { name } },
    );
    const grant = this.find(secret);
    if (!grant) throw new Error('A token was issued, and is not in the log.');
    return { ...viewOf(grant, name), token: secret };
  }

  async revoke(author: Author, id: string): Promise<Answer<TokenView>> {
    await this.stream.update(() =>
      this.get(id)?.revokedAt === null ? { type: 'token.revoked', author, data: { id } } : undefined,
    );
    return this.describe(id);
  }

  async describe(id: string): Promise<Answer<TokenView>> {
    const grant = this.get(id);
    const [view] = grant ? await this.named([grant]) : [];
    return view ?? new Rejection(404, 'token_not_found', 'There is no token with this id. List the tokens to find it.');
  }

  async list(): Promise<TokenView[]> {
    await this.stream.refresh();
    return this.named([...this.byId.values()]);
  }

  async registerKey(id: string, publicKey: string): Promise<void> {
    const record = { type: 'signing_key.registered', author: ledgerAuthor, data: { id, publicKey } };
    await this.stream.update(() => (this.publicKeys.has(id) ? undefined : record));
  }

  private async named(grants: Grant[]): Promise<TokenView[]> {
    const contents = await contentsAt(
      this.store.log,
      this.stream.name,
      grants.map(({ revision }) => revision),
    );
    return grants.map((grant) => viewOf(grant, textAt(contents.get(grant.revision), 'name')));
  }

  private apply({ header: { type, revision, recordedAt }, data }: Pick<RecordOutline, 'header' | 'data'>): void {
    if (type === 'token.issued') {
      const { secretHash, ...terms } = issued.parse(data);
      const grant = { ...terms, revision, createdAt: recordedAt, revokedAt: null };
      this.byId.set(grant.id, grant);
      this.byHash.set(secretHash, grant);
    } else if (type === 'token.revoked') {
      const grant = this.byId.get(revoked.parse(data).id);
      if (grant) grant.revokedAt = recordedAt;
    } else if (type === 'signing_key.registered') {
      const { id, publicKey } = keyRegistered.parse(data);
      this.publicKeys.set(id, publicKey);
    }
  }
}

const viewOf = ({ revision, ...grant }: Grant, name: string | null): TokenView => ({ ...grant, name });
