const { transformSync } = require('@swc/core');

module.exports = {
  process: (source) => transformSync(source, { jsc: { target: 'es2022' }, module: { type: 'commonjs' } }),
};
