import { describe, expect, it } from '@jest/globals';
import { maskedJson } from './masked-json.js';

const mask = (value: unknown) => maskedJson(value, { version: 1 }).value;

// Credentials are put together here, so that no scanner takes this file for a leak.
const random = (length: number) => 'aB3dE6gH9k'.repeat(length).slice(0, length);
const pem = (edge: string, kind = 'RSA ') => `-----${edge} ${kind}PRIVATE KEY-----`;

const tokens = [
  ...['sk-ant-api03-', 'sk-proj-', 'sk-', 'xai-', 'gsk_', 'hf_', 'ghp_', 'ghs_', 'github_pat_', 'glpat-', 'xoxb-1-']
    .concat(['npm_', 'pypi-AgE', 'sk_live_', 'rk_test_', 'whsec_', 'ya29.', 'GOCSPX-'])
    .map((prefix) => prefix + random(40)),
  `AKIA${random(16).toUpperCase()}`,
  `AIza${random(35)}`,
  `eyJ${random(17)}.eyJ${random(30)}.${random(43)}`,
  `rl_-${random(41)}_`,
  `rlr_${random(60)}.${random(43)}`,
];

describe('version 1', () => {
  it.each(tokens)('masks %s wherever a word starts', (token) => {
    for (const before of ['', 'key: ', '\n', '\\n', '\n-', '\x1b[1;31m', '\\u001b[0m', '\x1b[2K', '\0', '%3D', '"']) {
      expect(mask(`${before}${token} next`)).toBe(`${before}[REDACTED] next`);
    }
  });

  // «» marks what must be masked.
  it.each([
    `curl -H "Authorization: Bearer «abcdefgh»" x`,
    `{"authorization": "Basic «dXNlcjpwYXNz»"}`,
    `sent Bearer «${random(24)}», then`,
    `sent Basic «dXNlcjpwYXNzMQ==» twice`,
    `x-api-key: «${random(20)}»`,
    `postgres://app:«p@ss:w0rd»@db:5432/app`,
    `redis://:«hunter2»@cache`,
    `https://hooks.slack.com/services/«T000/B000/${random(24)}»`,
    `export FOO_SECRET=«hunter2»\nPGPASSWORD=«a&b» psql`,
    `-GITHUB_TOKEN="«two \\" words»" STRIPE_API_KEY='«x y»'`,
    `"A=1\\nDB_PASSWORD=«hunter2»\\nB=2"`,
    `\x1b[32mAWS_SECRET_ACCESS_KEY=«${random(40)}»\x1b[0m`,
    `aws_secret_access_key = «${random(40)}»`,
    `{"user":"a","password":"«hunter2»"}`,
    `{\\"client_secret\\": \\"«hunter2»\\"}`,
    `const apiKey = '«hunter2»';`,
    `/callback?access_token=«abc»&state=1`,
    `login --password=«hunter2» --verbose`,
    `host=db password=«hunter2» user=a`,
    `//registry.example/:_authToken=«abc»`,
    `a\n«${pem('BEGIN')}\n${random(64)}\nAB==\n${pem('END')}»\nb`,
    `"«${pem('BEGIN', '')}\\n${random(64)}\\n${pem('END', '')}»\\n"`,
    `«${pem('BEGIN')}\nProc-Type: 4,ENCRYPTED\nDEK-Info: DES-EDE3-CBC,0123456789ABCDEF\n\n${random(64)}\n${pem('END')}»`,
    `1\t«${pem('BEGIN', 'OPENSSH ')}\n2\t${random(70)}\n3\t${random(70)}»\nand the rest of the output`,
    `«${pem('BEGIN')}\r\n${random(64)}\r\n${random(5)}»`,
    `«${pem('BEGIN')}\n${random(12)}»`,
  ])('masks %j, once and for all', (marked) => {
    const masked = marked.replace(/«[^»]*»/g, '[REDACTED]');
    expect(mask(marked.replace(/[«»]/g, ''))).toBe(masked);
    expect(mask(masked)).toBe(masked);
  });

  it.each(
    ['password', 'Passwd', 'passphrase', 'secret', 'apiKey', 'X-Api-Key', 'Authorization', 'client_secret'].concat([
      'access_token',
      'refreshToken',
      'private_key',
      'secretAccessKey',
      'Set-Cookie',
      'NPM_TOKEN',
      'S3_ACCESS_KEY',
    ]),
  )('masks any string under the key %s', (key) => {
    expect(mask({ [key]: 'x' })).toEqual({ [key]: '[REDACTED]' });
  });

  it.each(['totalTokens', 'authorizationBoundary', 'idempotencyKey', 'token', 'key', 'passwordHint', 'apiKeySource'])(
    'leaves a string under the key %s',
    (key) => {
      expect(mask({ [key]: 'a secret' })).toEqual({ [key]: 'a secret' });
    },
  );

  it.each([
    '1.2.3 and paperclip.prp.event.v1',
    `sha256:${'0123abcd'.repeat(8)}`,
    `${random(90)}+/${random(90)}==`,
    `${random(9)}-sk-${random(30)}`,
    `task-${random(30)} risk-assessment-for-the-next-quarter sk-learn-is-a-library-of-models`,
    `url_${random(43)} npm_config_registry`,
    'password = getPassword(); connect(host=host, password=password)',
    `if (password == "x" || TOKEN==1) type = hidden ? "password" : "text"`,
    `ask("Password: ") + "API_TOKEN=" + token`,
    'interface Login { password: string }',
    'API_KEY=$API_KEY TOKEN="${{ secrets.TOKEN }}" SECRET=<yours> PASSWORD= MAX_TOKENS=4096',
    'Bearer authentication-scheme, Basic configuration, Authorization: Bearer ${token}',
    'https://example.com:8080/a@b ssh://git@example.com postgres://app:${PASSWORD}@db',
    `text.startsWith('${pem('BEGIN')}') && text.endsWith('${pem('END')}')`,
    `-----BEGIN PUBLIC KEY-----\n${random(64)}\n-----END PUBLIC KEY-----`,
  ])('leaves %j', (text) => {
    expect(mask(text)).toBe(text);
    expect(mask(`${text}\nsecret`)).toBe(`${text}\nsecret`);
  });

  // A quadratic pattern would take many minutes over these.
  it.each(['a', ' ', '-', '\\', 'eyJ-', '-rlr_', '://a:', 'TOKEN', 'bearer ', '=a ', `${pem('BEGIN')} `])(
    'gets through a mebibyte of %j',
    (unit) => {
      const text = `secret ${unit.repeat(2 ** 20 / unit.length)}`;
      expect(mask(text) === text).toBe(true);
    },
  );
});
