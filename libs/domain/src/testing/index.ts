export * from './controller.js';
export * from './histories.js';
export * from './lines.js';
export * from './people.js';
export * from './runner.js';
export * from './scene.js';
export * from './world.js';
