export { serve, type Server } from './boot/serve.js';
