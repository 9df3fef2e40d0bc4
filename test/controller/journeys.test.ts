import { describe } from '@jest/globals';
import { conversation } from './journeys/conversation.js';
import { controllerCrashes, runnerCrashes } from './journeys/crashes.js';
import { options } from './journeys/options.js';
import { plainCommand } from './journeys/plain-command.js';
import { journeys } from './testing/journey.js';

const journey = journeys();

describe('a conversation', () => conversation(journey));
describe('when the controller dies', () => controllerCrashes(journey));
describe('when the runner dies', () => runnerCrashes(journey));
describe('a plain command', () => plainCommand(journey));
describe('options', () => options(journey));
