import pg from 'pg';
import type { Contender } from '../race.js';

/** The machine's limit: one statement and one commit for each append, and nothing else. */
export async function openBareInsert(databaseUrl: string): Promise<Contender> {
  const pool = new pg.Pool({ connectionString: databaseUrl, max: 16 });
  await pool.query('CREATE TABLE events (run text, seq int, body text, PRIMARY KEY (run, seq))');
  const text =
    'INSERT INTO events SELECT $1, $2 + place, body FROM unnest($3::text[]) WITH ORDINALITY AS e (body, place)';
  return {
    name: 'bare INSERT',
    databaseUrl,
    close: () => pool.end(),
    writer: () => ({
      begin: async () => {},
      async append(source, count) {
        const values = [source.runId, source.seq, source.take(count).map((event) => JSON.stringify(event))];
        await pool.query({ name: 'append', text, values });
      },
    }),
  };
}
