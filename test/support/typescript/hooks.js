import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { transformFile } from '@swc/core';
import { aliases, swcOptions } from './options.js';

const root = new URL('../../../', import.meta.url);

export function resolve(specifier, context, next) {
  for (const [pattern, target] of Object.entries(aliases)) {
    const alias = new RegExp(pattern);
    if (alias.test(specifier)) return next(new URL(specifier.replace(alias, target), root).href);
  }
  if (specifier.startsWith('.') && context.parentURL?.endsWith('.ts')) {
    const source = new URL(specifier.replace(/\.js$/, '.ts'), context.parentURL);
    if (existsSync(source)) return next(source.href);
  }
  return next(specifier);
}

export async function load(url, context, next) {
  if (!url.endsWith('.ts')) return next(url);
  const { code } = await transformFile(fileURLToPath(url), swcOptions);
  return { format: 'module', source: code, shortCircuit: true };
}
