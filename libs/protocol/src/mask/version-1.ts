// Frozen once released: a resend is masked under the version of the stored record, and must give the same digest.
// To stay linear, a repeat is bounded, or cannot fail once entered, or ends where the next match could begin.
import type { Masker } from './masker.js';

const { raw } = String;
const marker = '[REDACTED]';

const anyOf = (...patterns: string[]): string => `(?:${patterns.join('|')})`;

/** Unlike `{n,}`, this does not use up the regular expression engine's stack on a long run. */
const atLeast = (count: number, characters: string): string => `${characters}{${count}}${characters}*`;

// An escape can end in a letter or a digit: a spelled-out "\n", a terminal colour code, "%3D". A dash marks a diff.
const escape = raw`\\[nrtbf]|\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2}|\[[\d;]{0,24}[mKG]|%[\dA-F]{2}`;
const wordStart = raw`(?:(?<![\w-])|(?<=${escape}))-?`;
const base64Url = raw`[\w-]`;
const alphanumeric = '[A-Za-z0-9]';

/** A prefix and what follows it. */
const tokens: [prefix: string, rest: string][] = [
  ['sk-', `(?:ant|proj|svcacct|admin|or)-${atLeast(20, base64Url)}`], // Anthropic, OpenAI, OpenRouter
  ['sk-', atLeast(20, alphanumeric)],
  ['(?:xai-|pplx-|gsk_|hf_)', atLeast(30, alphanumeric)], // xAI, Perplexity, Groq, Hugging Face
  ['gh[pousr]_', atLeast(30, alphanumeric)],
  ['github_pat_', atLeast(30, raw`\w`)],
  ['gl(?:pat|dt|rt|ptt|cbt|oas)-', raw`${atLeast(20, base64Url)}(?:\.\w{2}\.\w{9})?`],
  ['(?:xox[abeprs]|xapp)-', raw`\d${atLeast(10, base64Url)}`], // Slack
  ['npm_', atLeast(36, alphanumeric)],
  ['pypi-', `AgE${atLeast(40, base64Url)}`],
  ['(?:[sr]k_live|[sr]k_test|whsec)_', atLeast(16, '[A-Za-z0-9+/=]')], // Stripe, Standard Webhooks
  ['A[KS]IA', `[A-Z0-9]{16}(?!${alphanumeric})`], // AWS
  ['AIza', `${base64Url}{35}(?!${base64Url})`], // Google
  [raw`(?:ya29\.|GOCSPX-)`, raw`${base64Url}{20}[\w.-]*`],
  ['eyJ', raw`${atLeast(8, base64Url)}\.ey${atLeast(8, base64Url)}\.${base64Url}*`], // JWT
  ['rl_', `${base64Url}{43}(?!${base64Url})`],
  ['rlr_', raw`${atLeast(8, base64Url)}\.${atLeast(16, base64Url)}`],
];

const base64 = '[A-Za-z0-9+/=]';
const lineBreak = raw`(?:\s|\\[nr]){1,80}`;
const pemLabel = '[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----';
const pemFirstLine = anyOf(lineBreak + atLeast(8, base64), `[^]{0,160}?${atLeast(32, base64)}`);
const pemWhole = `(?=${pemFirstLine})(?:(?!-----)[^]){0,16384}-----END ${pemLabel}`;
const pemLaterLine = raw`\s{0,80}[^]{1,12}?${atLeast(16, base64)}`;
const pemCutShort = `${pemFirstLine}(?:${pemLaterLine}){0,1024}(?:${lineBreak}${base64}{1,15}$)?`;

const credentialName = anyOf(
  'pass(?:word|wd|phrase)',
  '(?:client[-_]?)?secret',
  '(?:api|private|secret|secret[-_]?access)[-_]?key',
  '(?:access|api|auth|bearer|bot|id|private|refresh|session)[-_]?token',
);
const variableEnding = '(?:SECRET|TOKEN|PASS(?:WORD|WD|PHRASE)|(?:API|ACCESS|PRIVATE|SECRET)_?KEY)';
const credentialKey = new RegExp(`^(?:x-)?(?:${credentialName}|(?:proxy-)?authorization|(?:set-)?cookie)$`, 'i');
const credentialVariable = new RegExp(`^[A-Z0-9_]{1,80}${variableEnding}$`);

// `$NAME`, `${name}`, `{name}` and `<name>` stand for a value that is kept elsewhere.
const notPlaceholder = raw`(?!\$[{(]|\$[A-Z_]{1,80}\b|[{<])`;
const bareValue = raw`${notPlaceholder}[^\s"'\x60\\=\x1b][^\s"'\x60\\\x1b]*`;
const parameterValue = raw`${notPlaceholder}[^\s"'\x60\\=&;\x1b][^\s"'\x60\\&;\x1b]*`;
const quote = raw`\\{0,3}["']`;
const doubleQuoted = raw`(?<=[^\\]")(?:[^"\\\n]|\\.){1,4096}`;
// In `ask("Password: ")` the quote ends a string instead of starting one.
const notClosing = raw`(?![\s,;+)\]}])`;
const quotedValue = notPlaceholder + notClosing + anyOf(doubleQuoted, raw`(?<=\\")[^"\\\n]+`, raw`(?<=')[^'\n]+`);
const assigns = raw`(?:${quote}\]?)?(?::| {0,8}:?=) {0,8}`;
const headerValue = raw`[\w.~+/=-]`;

/** What is kept, and then the credential. Order matters: a shape that holds others comes before them. */
const shapes = [
  shape('', `-----BEGIN ${pemLabel}${anyOf(pemWhole, pemCutShort)}`),
  shape(wordStart, anyOf(...tokens.map(([prefix, rest]) => prefix + rest))),
  shape(raw`://[^\s:/?#"'<>]{0,256}:`, raw`${notPlaceholder}[^\s/?#"<>]{1,512}(?=@)`),
  shape(raw`hooks\.slack\.com/services/`, atLeast(20, raw`[\w/]`)),
  shape(`authorization${assigns}(?:${quote})?(?:bearer|basic|token) {1,8}`, atLeast(8, headerValue), 'i'),
  shape('bearer {1,8}', raw`(?=${headerValue}{0,64}\d)${atLeast(16, headerValue)}`, 'i'),
  shape('Basic ', '[A-Za-z0-9+/]{10,1024}={1,2}'),
  shape('(?:x-api-key|x-auth-token|private-token): {0,8}', atLeast(16, headerValue), 'i'),
  shape(`${variableEnding}${assigns}${quote}`, quotedValue),
  shape(`${credentialName}${assigns}${quote}`, quotedValue, 'i'),
  shape(`${variableEnding}=`, bareValue),
  shape(raw`(?:[?&;]|--|:_|=[^\s,=]{1,80} )(?:${credentialName}|token)=`, parameterValue, 'i'),
  shape('aws_(?:secret_access_key|session_token) {0,8}[=:] {0,8}', atLeast(40, base64)),
];

function shape(kept: string, credential: string, flags = ''): RegExp {
  return new RegExp(`(${kept})${credential}`, `g${flags}`);
}

const suspect = new RegExp(
  anyOf(
    raw`${anyOf(...new Set(tokens.map(([prefix]) => prefix)))}[\w+/=-]{8}`,
    'pass(?:word|wd|phrase)|secret|token(?!s)|(?:api|access|private)[-_ ]?key',
    raw`authorization\W|bearer |basic |hooks\.slack|://[^/@]*@`,
  ),
  'i',
);

const isCredentialKey = (key: string): boolean => credentialKey.test(key) || credentialVariable.test(key);

/** The same few keys come in every event. */
const harmlessKeys = new Set<string>();
const remembered = { keys: 1000, keyLength: 64 };

function isSuspectKey(key: string): boolean {
  if (harmlessKeys.has(key)) return false;
  if (suspect.test(key) || isCredentialKey(key)) return true;
  if (harmlessKeys.size >= remembered.keys) harmlessKeys.clear();
  if (key.length <= remembered.keyLength) harmlessKeys.add(key);
  return false;
}

export const version1: Masker = {
  suspect,
  marker,
  isSuspectKey,
  isCredentialKey,
  maskText: (text) =>
    suspect.test(text) ? shapes.reduce((masked, pattern) => masked.replace(pattern, `$1${marker}`), text) : text,
};
