import { execFileSync } from 'node:child_process';
import { expect, it } from '@jest/globals';
import { csvLine } from './csv.js';
import { commandLine, quote } from './shell.js';
import { ago, oneLine, quoted, shorten, table } from './text.js';

it('spells out whatever could steer a terminal, in a way that keeps JSON valid', () => {
  const text = 'a\x1b[2J\r\n\x9b\x7f\u2028\u202e\ud800 é😀';
  expect(oneLine(text)).toBe('a\\u001b[2J\\r\\n\\u009b\\u007f\\u2028\\u202e\\ud800 é😀');
  expect(JSON.parse(oneLine(JSON.stringify(text)))).toBe(text);
});

it('keeps every line of a long text behind the margin', () => {
  expect(quoted('one\r\n\tStatus  done\n')).toEqual(['  | one', '  |     Status  done']);
});

it('shortens between characters', () => {
  expect([shorten('abc', 3), shorten('a😀😀', 3)]).toEqual(['abc', 'a…']);
});

it('aligns columns by what is shown', () => {
  expect(
    table(
      [
        ['a\n', '1', 'x'],
        ['b', '100', ''],
      ],
      [1],
    ),
  ).toEqual(['a\\n    1  x', 'b    100']);
});

it('gives an age in its largest unit', () => {
  const ages = [-5, 59, 60, 7200, 172_800].map((seconds) => ago('1970-01-01T00:00:00Z', seconds * 1000));
  expect(ages).toEqual(['0 s ago', '59 s ago', '1 min ago', '2 h ago', '2 d ago']);
});

it('quotes words so that a shell reads them back as they were', () => {
  const words = ['plain', '', 'a b', "it's", '$HOME `id` "x" \\ ! *', '~', '=x', '#c', 'a\nb\u202e\u2028', 'é😀'];
  const line = oneLine(`printf '%s\\0' ${words.map(quote).join(' ')}`);
  expect(execFileSync('bash', ['-c', line], { encoding: 'utf8' }).split('\0').slice(0, -1)).toEqual(words);
});

it('keeps an operand or value that begins with a dash from being read as an option', () => {
  const flags = { run: '-r', drop: ['a', 'b c'], all: true, none: undefined } as const;
  expect(commandLine('task x', ['t'], flags)).toMatch(/ task x t --run=-r --drop a --drop 'b c' --all$/);
  expect(commandLine('task x', ['-t'], { run: 'r' })).toMatch(/ task x --run r -- -t$/);
});

it('writes CSV that a spreadsheet takes as text', () => {
  expect(csvLine(['=1+1', ' @x', '-a', '+b', 'a,"b";=c', 1.5, null])).toBe(
    `"'=1+1","' @x","'-a","'+b","a,""b"";=c",1.5,`,
  );
});
