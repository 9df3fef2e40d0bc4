import { defineConfig } from 'vite';

export default defineConfig({
  base: '/console/',
  logLevel: 'warn',
  resolve: { tsconfigPaths: true },
  build: {
    outDir: '../../dist/apps/console/site',
    emptyOutDir: true,
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    modulePreload: false,
    license: { fileName: 'licenses.md' },
    rolldownOptions: {
      // Libraries say "use client" for frameworks that render on a server.
      checks: { moduleLevelDirective: false },
      // The SDK loads its writers on demand. The console writes no events, so they and zod stay out.
      external: [/\/run\/run\.js$/, /\/writer\/event-writer\.js$/],
    },
  },
});
