import { group } from '../../command.js';
import { answer, message } from './converse.js';
import { create, edit, show } from './manage.js';
import { attest, pause, resume, retry, stop } from './steer.js';
import { transcript } from './transcript.js';

const members = [create, show, edit, message, answer, stop, pause, resume, retry, attest, transcript];

export const task = group('task', 'Create, read and steer one task.', 'task show fix-login', members);
