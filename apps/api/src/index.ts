export { serve, type Server } from './boot/serve.js';
export type { ServeOptions } from './boot/settings.js';
