// Stands in for @jest/globals under Mocha, built from the packages that jest itself uses.
import { bind } from 'jest-each';

// Mocha sets its globals anew for each file, so they are looked up at each call.
function fromMocha(name) {
  const define = (title, body) => globalThis[name](title, () => body());
  return Object.assign(define, { each: bind(define, false) });
}

export const describe = fromMocha('describe');
export const it = fromMocha('it');
export { expect } from 'expect';
