import { register } from 'node:module';
import '../support/typescript/register.js';

register('./hooks.js', import.meta.url);
