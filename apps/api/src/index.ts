export { serve, type ServeOptions, type Server } from './boot/serve.js';
