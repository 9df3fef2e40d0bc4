import { beforeAll, describe, expect, it } from '@jest/globals';
import { routes, type RouteName } from '@runledger/protocol';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { Api, eventually } from '../support/api.js';
import { createTask, failure, startRun } from '../support/runs.js';
import { startServer } from '../support/server.js';
import { access, roles, type Role } from './testing/access.js';

const issued = roles.filter((role) => role !== 'runner');
const names = Object.keys(access) as RouteName[];
const guarded = names.filter((name) => access[name].allowed !== 'anyone');
const allows = (name: RouteName, role: Role) =>
  access[name].allowed === 'anyone' || access[name].allowed.includes(role);

type Tokens = Partial<Record<Role, Api>>;
let home: Tokens;
let away: Tokens;
let document;
const ajv = new Ajv2020({ strict: false, validateFormats: false });

beforeAll(async () => {
  const admin = new Api(await startServer({ env: { RUNLEDGER_SEAL_INTERVAL_MS: '500' } }));
  const tokensOf = async (tenant: string) =>
    Object.fromEntries(await Promise.all(issued.map(async (role) => [role, await admin.issue(role, { tenant })])));
  [home, away] = [await tokensOf('home'), await tokensOf('away')];
  document = await admin.ok('openApi');
  ajv.addSchema(document, 'openapi');
});

async function scene(name: RouteName) {
  const run = await startRun(home.admin);
  return { run, request: (await access[name].request?.(run, home.admin)) ?? {} };
}

/** Where a reply departs from what /openapi.json says of it. */
function departures(name: RouteName, { status, headers, body }) {
  const path = routes[name].path.replace(/:(\w+)/g, '{$1}');
  const method = routes[name].method.toLowerCase();
  const type = headers.get('content-type').split(';')[0];
  const answer = status < 400 ? status : 'default';
  const types = Object.keys(document.paths[path][method].responses[answer].content);
  if (!type.endsWith('/json') && status < 400) return types.some((known) => known.startsWith(type)) ? null : type;
  const steps = ['paths', path, method, 'responses', answer, 'content', type, 'schema'];
  const validate = ajv.getSchema(
    `openapi#/${steps.map((step) => encodeURIComponent(`${step}`.replaceAll('/', '~1'))).join('/')}`,
  );
  return validate(body) ? null : validate.errors;
}

it('has an expectation for every route', () => {
  expect([...names].sort()).toEqual(Object.keys(routes).sort());
});

it('describes itself in valid OpenAPI 3.1', async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(validator.version).toBe('3.1');
});

describe('each role', () => {
  it.each(names)('may or may not call %s, and the replies fit the OpenAPI document', async (name) => {
    const untouched = await scene(name);
    const before = await untouched.run.view();
    const outcomes = {};
    for (const role of roles) {
      const { run, request } = allows(name, role) ? await scene(name) : untouched;
      const reply = await (home[role] ?? run.runner).call(name, request);
      outcomes[role] = reply.code ?? 'ok';
      expect(departures(name, reply)).toBeNull();
    }
    expect(outcomes).toEqual(Object.fromEntries(roles.map((role) => [role, allows(name, role) ? 'ok' : 'forbidden'])));

    const anonymous = await home.admin.as(undefined).call(name, untouched.request);
    const unknown = await home.admin.as(`rl_${'a'.repeat(43)}`).call(name, untouched.request);
    expect([anonymous.code, unknown.code]).toEqual(
      guarded.includes(name) ? ['token_required', 'token_invalid'] : [undefined, undefined],
    );
    expect(await untouched.run.view()).toEqual(before);
  });
});

describe('another tenant', () => {
  const rolesOf = (name: RouteName) => issued.filter((role) => role !== 'admin' && allows(name, role));

  it.each(guarded.filter((name) => rolesOf(name).length > 0))('finds nothing of this one by %s', async (name) => {
    const { run, request } = await scene(name);
    const before = await run.view();
    const namesOne = (request.params ?? request.query?.task ?? request.body?.task) !== undefined;
    for (const role of rolesOf(name)) {
      const reply = await away[role].call(name, request);
      if (namesOne) expect(reply.code).toMatch(/^(task|run)_not_found$/);
      else expect(reply.text).not.toContain(run.task);
      const headers = { 'runledger-tenant': 'home' };
      expect((await away[role].call(name, { ...request, headers })).code).toBe('forbidden');
    }
    expect(await run.view()).toEqual(before);
  });

  it.each(names.filter((name) => access[name].lists))('sees no change in %s, whatever this one does', async (name) => {
    const request = (await access[name].request?.(null, home.admin)) ?? {};
    const mine = await home.admin.issue('controller', { tenant: `busy ${name}` });
    const callers = await Promise.all(
      ['busy', 'idle'].map((tenant) => home.admin.issue(rolesOf(name)[0], { tenant: `${tenant} ${name}` })),
    );
    const look = () => Promise.all(callers.map(async (api) => (await api.call(name, request)).text));
    const before = await look();
    await createTask(mine);
    const run = await startRun(mine);
    await run.append(
      run.event(1, { eventType: 'usage.reported', payload: { cumulative: { inputTokens: 5, outputTokens: 5 } } }),
    );
    await run.fail();
    await eventually(async () => expect((await look())[0]).not.toEqual(before[0]));
    expect((await look())[1]).toEqual(before[1]);
  });

  it("exports none of this one's tasks", async () => {
    const [theirs, own] = [await createTask(home.operator), await createTask(away.operator)];
    const bundle = await away.auditor.ok('exportTenant');
    expect([bundle.includes(own), bundle.includes(theirs)]).toEqual([true, false]);
  });

  it('can use the same ids, and cannot refer to these', async () => {
    const run = await startRun(home.controller);
    for (const body of [{ parent: run.task }, { blockedBy: [run.task] }])
      expect((await away.operator.call('createTask', { body: { title: 'Link', ...body } })).code).toMatch(
        /_not_found$/,
      );
    const twin = await startRun(away.controller, {
      task: await createTask(away.controller, { id: run.task }),
      id: run.id,
    });
    await twin.append(twin.event(1));
    expect([await run.events(), await twin.events()]).toEqual([[], [twin.event(1)]]);
  });

  it("hears none of this one's records on its tail", async () => {
    const tail = await away.auditor.tail();
    await createTask(home.operator);
    const own = await createTask(away.operator);
    await eventually(() => expect(tail.records.map(({ taskId }) => taskId)).toEqual([own]));
    tail.close();
  });
});

describe("a runner's token", () => {
  it('writes no fact, nothing of the control plane, and to no other run', async () => {
    const [run, other] = [await startRun(home.controller), await startRun(home.controller)];
    const control = run.event(1, { sourceKind: 'control_plane', sourceInstanceId: 'r1:control' });
    const replies = [
      await run.runner.call('reportFacts', { params: run.params, body: run.fact(1, 'run.failed', failure) }),
      await run.append(control),
      await other.append(other.event(1), run.runner),
      await run.runner.call('appendEvents', {
        params: run.params,
        body: run.event(1),
        headers: { 'runledger-tenant': 'away' },
      }),
    ];
    expect(replies.map(({ code }) => code)).toEqual(['forbidden', 'forbidden', 'forbidden', 'forbidden']);
    expect([await run.events(), await other.events()]).toEqual([[], []]);
  });

  it("is refused with another token's signature", async () => {
    const [run, other] = [await startRun(home.controller), await startRun(home.controller)];
    const mixed = `${other.runner.token.split('.')[0]}.${run.runner.token.split('.')[1]}`;
    expect((await other.append(other.event(1), run.runner.as(mixed))).code).toBe('token_invalid');
  });
});

describe('a token', () => {
  it('is the author of what it writes, and may say whom it acts for', async () => {
    const { id, token } = await home.admin.ok('createToken', { body: { role: 'operator', name: 'Gateway' } });
    const api = home.admin.as(token);
    const task = await api.ok('createTask', {
      body: { title: 'Mine' },
      headers: { 'runledger-on-behalf-of': 'u%C3%A9' },
    });
    const tail = await api.tail({ query: { task: task.id } });
    await eventually(() => expect(tail.records[0].author).toEqual({ kind: 'person', id, onBehalfOf: 'ué' }));
    tail.close();
    expect((await api.call('createTask', { body: { title: 'Theirs', author: 'someone' } })).status).toBe(400);
  });

  it("takes its open tails and its runners' tokens with it when it is revoked", async () => {
    const { id, token } = await home.admin.ok('createToken', { body: { role: 'controller', name: 'Leaver' } });
    const run = await startRun(home.admin.as(token));
    const tail = await run.controller.tail();
    await home.admin.ok('revokeToken', { params: { token: id } });
    await createTask(home.admin);
    await tail.ended;
    expect(tail.records).toEqual([]);
    expect((await run.append(run.event(1))).code).toBe('token_revoked');
  });

  it('expires', async () => {
    const api = await eventually(() =>
      home.admin.issue('auditor', { expiresAt: new Date(Date.now() + 500).toISOString() }),
    );
    await eventually(async () => expect((await api.call('getRules')).code).toBe('token_expired'));
  });
});
