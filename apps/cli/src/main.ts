#!/usr/bin/env node
import { reportFailure } from './failure.js';
import { createProgram } from './program.js';
import { ignoreClosedPipes } from './terminal/output.js';

ignoreClosedPipes();
try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error);
}
