import type {
  BodyInput,
  coreRoutes,
  PrpEvent,
  QueryOf,
  ResponseOf,
  RouteName,
  RunEvent,
  TailRecord,
  TaskSummary,
  TaskView,
  TranscriptItem,
} from '@runledger/protocol';
import { Audit } from './areas/audit.js';
import { History } from './areas/history.js';
import { Imports } from './areas/imports.js';
import { ReadModels } from './areas/read-models.js';
import { Sessions } from './areas/sessions.js';
import { everyItem } from './http/pages.js';
import { type CallOptions, type ClientOptions, Transport } from './http/transport.js';
import { newId } from './new-id.js';
import { FactReporter } from './run/fact-reporter.js';
import type { Run, RunOptions } from './run/run.js';
import { tail, type TailFilter } from './tail.js';
import type { Binding, EventWriter } from './writer/event-writer.js';

export interface CommandOptions extends CallOptions {
  /** Names this press of the button, so that it counts once. Give your own to repeat it from another process. */
  idempotencyKey?: string;
}

export type Query<Name extends RouteName> = Partial<QueryOf<Name>>;
type Answer<Name extends RouteName> = Promise<ResponseOf<Name>>;
type Items<Name extends 'usage' | 'getTimings'> = AsyncGenerator<ResponseOf<Name>['items'][number]>;

/** A method for each route of the HTTP interface, under the route's name. Those that begin with `all` turn pages. */
export class Runledger implements Record<Exclude<keyof typeof coreRoutes, 'metrics'>, unknown> {
  readonly history: History;
  readonly readModels: ReadModels;
  readonly audit: Audit;
  readonly imports: Imports;
  readonly sessions: Sessions;
  readonly #http: Transport;

  constructor(options: ClientOptions) {
    this.#http = new Transport(options);
    this.history = new History(this.#http);
    this.readModels = new ReadModels(this.#http);
    this.audit = new Audit(this.#http);
    this.imports = new Imports(this.#http);
    this.sessions = new Sessions(this.#http);
  }

  createTask(task: BodyInput<'createTask'>, options?: CallOptions): Promise<TaskView> {
    return this.#http.call('createTask', { ...options, body: { ...task, id: task.id ?? newId('task') } });
  }

  /** `at` is a revision or a time, and `rules` the id of a policy that has been in force. */
  getTask(task: string, options: CallOptions & { at?: number | string; rules?: string } = {}): Promise<TaskView> {
    const { at, rules, ...call } = options;
    return this.#http.call('getTask', { ...call, params: { task }, query: { at, rules } });
  }

  listTasks(query?: Query<'listTasks'>, options?: CallOptions): Answer<'listTasks'> {
    return this.#http.call('listTasks', { ...options, query });
  }

  allTasks(query?: Query<'listTasks'>, options?: CallOptions): AsyncGenerator<TaskSummary> {
    return everyItem(query, (page) => this.listTasks(page, options));
  }

  stuckCauses(options?: CallOptions): Answer<'stuckCauses'> {
    return this.#http.call('stuckCauses', options);
  }

  editTask(task: string, edit: BodyInput<'editTask'>, options?: CommandOptions): Promise<TaskView> {
    return this.#command('editTask', { task }, edit, options);
  }

  /** The idempotency key is the message's `clientRequestId`. */
  sendMessage(task: string, body: string, options: CommandOptions = {}): Answer<'sendMessage'> {
    const { idempotencyKey: clientRequestId = newId('message'), ...call } = options;
    return this.#http.call('sendMessage', { ...call, params: { task }, body: { clientRequestId, body } });
  }

  /** `observedRunId` is the newest run that the person saw, so that a stale press is refused. */
  retryTask(task: string, observedRunId: string, options?: CommandOptions): Answer<'retryTask'> {
    return this.#command('retryTask', { task }, { observedRunId }, options);
  }

  stopTask(task: string, options?: CommandOptions): Promise<TaskView> {
    return this.#command('stopTask', { task }, undefined, options);
  }

  pauseTask(task: string, options?: CommandOptions): Promise<TaskView> {
    return this.#command('pauseTask', { task }, undefined, options);
  }

  resumeTask(task: string, options?: CommandOptions): Promise<TaskView> {
    return this.#command('resumeTask', { task }, undefined, options);
  }

  attestStop(task: string, attestation: BodyInput<'attestStop'>, options?: CommandOptions): Promise<TaskView> {
    return this.#command('attestStop', { task }, attestation, options);
  }

  answerRequest(
    task: string,
    request: string,
    answer: BodyInput<'answerRequest'>,
    options?: CommandOptions,
  ): Promise<TaskView> {
    return this.#command('answerRequest', { task, request }, answer, options);
  }

  usage(query?: Query<'usage'>, options?: CallOptions): Answer<'usage'> {
    return this.#http.call('usage', { ...options, query });
  }

  allUsage(query?: Query<'usage'>, options?: CallOptions): Items<'usage'> {
    return everyItem(query, (page) => this.usage(page, options));
  }

  listWork(query?: Query<'listWork'>, options?: CallOptions): Answer<'listWork'> {
    return this.#http.call('listWork', { ...options, query, waitMs: query?.waitMs });
  }

  /** Starts the run, or the attempt, that a task is owed. */
  async startRun(task: string, run: RunOptions, options?: CallOptions): Promise<Run> {
    // Writers validate with zod, which a program that only reads should not have to load.
    const { Run } = await import('./run/run.js');
    return Run.start(this.#http, task, run, options);
  }

  /** A writer for a run that another process started. This client's token may be the runner's own. */
  async openWriter(binding: Binding): Promise<EventWriter> {
    const { EventWriter } = await import('./writer/event-writer.js');
    return new EventWriter(this.#http, binding);
  }

  /** Reports facts about a run that this process did not start, to recover or finalize it. */
  openReporter(run: string, generation: number): FactReporter {
    return new FactReporter(this.#http, run, generation);
  }

  heartbeat(run: string, beat: BodyInput<'heartbeat'>, options?: CallOptions): Answer<'heartbeat'> {
    return this.#http.call('heartbeat', { ...options, params: { run }, body: beat, waitMs: beat.waitMs });
  }

  /** Events that are numbered already, as values or as the text of a JSON array. */
  appendEvents(run: string, events: readonly PrpEvent[] | string, options?: CallOptions): Answer<'appendEvents'> {
    return this.#http.call('appendEvents', { ...options, params: { run }, body: events });
  }

  /** Facts that are numbered already. */
  reportFacts(run: string, facts: readonly BodyInput<'reportFacts'>[], options?: CallOptions): Answer<'reportFacts'> {
    return this.#http.call('reportFacts', { ...options, params: { run }, body: facts });
  }

  listRunEvents(run: string, query?: Query<'listRunEvents'>, options?: CallOptions): Promise<RunEvent[]> {
    return this.#http.call('listRunEvents', { ...options, params: { run }, query });
  }

  async *allRunEvents(run: string, query?: Query<'listRunEvents'>, options?: CallOptions): AsyncGenerator<RunEvent> {
    let afterSeq: number | undefined = query?.afterSeq ?? 0;
    while (afterSeq !== undefined) {
      const page: RunEvent[] = await this.listRunEvents(run, { ...query, afterSeq }, options);
      yield* page;
      afterSeq = page.at(-1)?.seq;
    }
  }

  getTranscript(run: string, query?: Query<'getTranscript'>, options?: CallOptions): Answer<'getTranscript'> {
    return this.#http.call('getTranscript', { ...options, params: { run }, query });
  }

  allTranscriptItems(
    run: string,
    query?: Query<'getTranscript'>,
    options?: CallOptions,
  ): AsyncGenerator<TranscriptItem> {
    return everyItem(query, (page) => this.getTranscript(run, page, options));
  }

  getTimings(run: string, query?: Query<'getTimings'>, options?: CallOptions): Answer<'getTimings'> {
    return this.#http.call('getTimings', { ...options, params: { run }, query });
  }

  allTimings(run: string, query?: Query<'getTimings'>, options?: CallOptions): Items<'getTimings'> {
    return everyItem(query, (page) => this.getTimings(run, page, options));
  }

  tail(filter: TailFilter = {}, options: CallOptions = {}): AsyncGenerator<TailRecord> {
    return tail(this.#http, filter, options);
  }

  createToken(token: BodyInput<'createToken'>, options?: CallOptions): Answer<'createToken'> {
    return this.#http.call('createToken', { ...options, body: token });
  }

  listTokens(options?: CallOptions): Answer<'listTokens'> {
    return this.#http.call('listTokens', options);
  }

  revokeToken(id: string, options?: CallOptions): Answer<'revokeToken'> {
    return this.#http.call('revokeToken', { ...options, params: { token: id } });
  }

  createWebhook(webhook: BodyInput<'createWebhook'>, options?: CallOptions): Answer<'createWebhook'> {
    return this.#http.call('createWebhook', { ...options, body: webhook });
  }

  listWebhooks(options?: CallOptions): Answer<'listWebhooks'> {
    return this.#http.call('listWebhooks', options);
  }

  removeWebhook(id: string, options?: CallOptions): Answer<'removeWebhook'> {
    return this.#http.call('removeWebhook', { ...options, params: { webhook: id } });
  }

  getRules(options?: CallOptions): Answer<'getRules'> {
    return this.#http.call('getRules', options);
  }

  health(options?: CallOptions): Answer<'health'> {
    return this.#http.call('health', { retryMs: 0, ...options });
  }

  ready(options?: CallOptions): Answer<'ready'> {
    return this.#http.call('ready', { retryMs: 0, ...options });
  }

  openApi(options?: CallOptions): Answer<'openApi'> {
    return this.#http.call('openApi', options);
  }

  #command<Name extends RouteName>(
    name: Name,
    params: Record<string, string>,
    body: object | undefined,
    options?: CommandOptions,
  ): Answer<Name> {
    return this.#http.call(name, { ...options, params, body, idempotencyKey: options?.idempotencyKey ?? newId('key') });
  }
}
