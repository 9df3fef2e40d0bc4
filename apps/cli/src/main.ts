#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { reportFailure } from './failure.js';
import { createProgram } from './program.js';
import { ignoreClosedPipes } from './terminal/output.js';

// Node 20 would not exit until it had optimised fetch's WebAssembly parser, which is a quarter of a read's time.
setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
ignoreClosedPipes();
try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error);
}
