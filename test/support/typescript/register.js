// `node --import THIS_FILE program.ts` runs the sources in a real process, with no build.
import { register } from 'node:module';

register('./hooks.js', import.meta.url);
