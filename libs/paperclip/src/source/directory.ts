import { asId } from '../translate/values.js';
import { byAge, SourceError, type Source } from './source.js';
import type { Row } from './tables.js';

/** The names that Paperclip's ids go by here. They are all that an import keeps in memory throughout. */
export class Directory {
  private constructor(
    readonly companies: Map<string, Row<'companies'>>,
    private readonly agents: Map<string, string>,
    private readonly tasks: Map<string, string>,
  ) {}

  /** `wanted` names companies by id, issue prefix or name. None means all. */
  static async read(source: Source, wanted: readonly string[]): Promise<Directory> {
    const companies = choose(await source.rows('companies', 'ORDER BY id'), wanted);
    const issues = await source.query<{ id: string; identifier: string | null }>({
      text: `SELECT id, ${source.column('issues', 'identifier')} AS identifier FROM issues ${byAge}`,
    });
    const agents = await source.rows('agents', byAge);
    return new Directory(
      new Map(companies.map((company) => [company.id, company])),
      uniqueNames(agents.map(({ id, name }) => [id, name])),
      uniqueNames(issues.map(({ id, identifier }) => [id, identifier])),
    );
  }

  agent(id: string): string {
    return this.agents.get(id) ?? asId(id);
  }

  /** An issue's identifier, such as PAP-412. */
  task(issueId: string): string {
    return this.tasks.get(issueId) ?? asId(issueId);
  }

  hasIssue(issueId: string): boolean {
    return this.tasks.has(issueId);
  }
}

function choose(companies: Row<'companies'>[], wanted: readonly string[]): Row<'companies'>[] {
  const goesBy = (company: Row<'companies'>, word: string): boolean => Object.values(company).includes(word);
  const unknown = wanted.find((word) => !companies.some((company) => goesBy(company, word)));
  if (unknown === undefined)
    return companies.filter((company) => wanted.length === 0 || wanted.some((word) => goesBy(company, word)));
  const known = companies.map(({ name, issue_prefix: prefix, id }) => `${prefix ?? id} (${name})`).join(', ');
  throw new SourceError('company_not_found', `Paperclip has no company ${unknown}. It has: ${known || 'none'}.`);
}

/** The first to have a name keeps it. A later one gets a part of its id as well. */
function uniqueNames(named: [id: string, name: string | null][]): Map<string, string> {
  const taken = new Set<string>();
  return new Map(
    named.map(([id, given]) => {
      const wish = given && !/^\.*$/.test(given) ? asId(given.slice(0, 200)) : id;
      const name = taken.has(wish) ? `${wish}-${id.slice(0, 8)}` : wish;
      taken.add(name);
      return [id, name];
    }),
  );
}
