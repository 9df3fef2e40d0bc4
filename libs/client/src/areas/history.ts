import type { BodyInput, Case, Explanation, historyRoutes, QueryOf, ResponseOf } from '@runledger/protocol';
import type { CallOptions } from '../http/transport.js';
import { Area } from './area.js';

export type ReplayReport = Omit<ResponseOf<'replay'>, 'nextCursor'>;
export type RulesDiff = Omit<ResponseOf<'diffRules'>, 'nextCursor'>;

export interface SurveyOptions<Report> extends CallOptions {
  /** Hears what has been found so far, after each stretch of the log. */
  onProgress?: (report: Report) => void;
}

export class History extends Area implements Record<keyof typeof historyRoutes, unknown> {
  explainTask(task: string, request: BodyInput<'explainTask'> = {}, options?: CallOptions): Promise<Explanation> {
    return this.http.call('explainTask', { ...options, params: { task }, body: request });
  }

  getCase(task: string, query?: QueryOf<'getCase'>, options?: CallOptions): Promise<Case> {
    return this.http.call('getCase', { ...options, params: { task }, query });
  }

  /** Replays one task, or all of them. */
  replay({ task }: { task?: string } = {}, options: SurveyOptions<ReplayReport> = {}): Promise<ReplayReport> {
    return survey<ResponseOf<'replay'>>(
      (cursor) => this.http.call('replay', { ...options, query: { task, cursor } }),
      (sum, page) => ({
        tasks: sum.tasks + page.tasks,
        decisions: sum.decisions + page.decisions,
        mismatches: sum.mismatches.concat(page.mismatches),
      }),
      options.onProgress,
    );
  }

  diffRules(
    request: Omit<BodyInput<'diffRules'>, 'cursor'>,
    options: SurveyOptions<RulesDiff> = {},
  ): Promise<RulesDiff> {
    return survey<ResponseOf<'diffRules'>>(
      (cursor) => this.http.call('diffRules', { ...options, body: { ...request, cursor } }),
      (sum, page) => ({
        ...sum,
        examined: sum.examined + page.examined,
        tasks: sum.tasks.concat(page.tasks),
        decisions: sum.decisions.concat(page.decisions),
        unreadable: sum.unreadable.concat(page.unreadable),
      }),
      options.onProgress,
    );
  }

  activateRules(request: BodyInput<'activateRules'>, options?: CallOptions): Promise<ResponseOf<'activateRules'>> {
    return this.http.call('activateRules', { ...options, body: request });
  }

  listRules(options?: CallOptions): Promise<ResponseOf<'listRules'>> {
    return this.http.call('listRules', options);
  }
}

type Report<Page> = Omit<Page, 'nextCursor'>;

async function survey<Page extends { nextCursor: string | null }>(
  read: (cursor: string | undefined) => Promise<Page>,
  add: (sum: Report<Page>, page: Report<Page>) => Report<Page>,
  onProgress?: (sum: Report<Page>) => void,
): Promise<Report<Page>> {
  let sum: Report<Page> | undefined;
  for (let cursor: string | undefined; ;) {
    const { nextCursor, ...page } = await read(cursor);
    sum = sum ? add(sum, page) : page;
    if (nextCursor === null) return sum;
    onProgress?.(sum);
    cursor = nextCursor;
  }
}
