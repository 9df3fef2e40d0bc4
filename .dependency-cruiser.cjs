const rule = (name, from, to) => ({ name, severity: 'error', from, to });

module.exports = {
  forbidden: [
    rule('no-cycles', {}, { circular: true }),
    rule('no-unresolved', {}, { couldNotResolve: true }),
    rule('domain-is-pure', { path: '^libs/domain' }, { pathNot: '^libs/(domain|protocol)' }),
    rule('protocol-stands-alone', { path: '^libs/protocol' }, { pathNot: '^libs/protocol|node_modules/zod' }),
    rule('libraries-never-import-apps', { path: '^(libs|projections)' }, { path: '^apps' }),
    rule('libraries-never-import-read-models', { path: '^libs' }, { path: '^projections' }),
    rule('nest-stays-at-the-edge', { pathNot: '^apps/api' }, { path: 'node_modules/@nestjs' }),
    rule('log-knows-no-rules', { path: '^libs/(log|postgres)' }, { path: '^libs/(domain|ledger|client)' }),
    rule(
      'clients-use-the-http-interface',
      { path: '^(libs/client|apps/(controller|console))' },
      { path: '^(apps/api|projections|libs/(audit|domain|history|ledger|log|postgres))' },
    ),
    rule(
      'cli-loads-server-code-on-demand',
      { path: '^apps/cli' },
      { path: '^(apps/api|projections|libs/(history|ledger|log|postgres))', dynamic: false },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: ['\\.test\\.ts$', '^(apps|libs|projections).*/testing/'] },
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default', 'types'],
    },
  },
};
