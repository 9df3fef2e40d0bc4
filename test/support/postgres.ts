import { randomBytes } from 'node:crypto';
import pg from 'pg';

/** The URL of a new, empty database on this test run's server. It is removed when the run ends. */
export async function createDatabase(encoding = 'UTF8'): Promise<string> {
  const { TEST_SERVER_URL: serverUrl, TEST_DATABASE_PREFIX: prefix } = process.env;
  if (!serverUrl) throw new Error('Tests in the "pure" project of jest.config.js have no PostgreSQL.');
  const name = `${prefix}${randomBytes(6).toString('hex')}`;
  const client = new pg.Client({ connectionString: serverUrl });
  await client.connect();
  try {
    await client.query(`CREATE DATABASE ${name} TEMPLATE template0 ENCODING '${encoding}' LOCALE 'C'`);
  } finally {
    await client.end();
  }
  const url = new URL(serverUrl);
  url.pathname = name;
  return url.href;
}
