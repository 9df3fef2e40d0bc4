// Builds Paperclip's real schema in the database of the first argument.
import { finish, forPaperclip, loadDatabase } from './load-published.js';

const { applyPendingMigrations } = await loadDatabase();
await applyPendingMigrations(forPaperclip(process.argv[2]));
finish(null);
