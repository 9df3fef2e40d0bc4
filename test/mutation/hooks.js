export const resolve = (specifier, _context, next) =>
  next(specifier === '@jest/globals' ? new URL('globals.js', import.meta.url).href : specifier);
