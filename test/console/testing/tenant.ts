import { beforeAll } from '@jest/globals';
import { sharedServer, type Setting } from '../../cli/testing/ledger.js';
import { signedIn } from './browser.js';

/** One server for a test file. Each call of the result gives a new tenant, and opens pages in it. */
export function tenants() {
  let setting: Setting;
  beforeAll(async () => void (setting = await sharedServer()));
  return () => {
    const given = setting();
    return {
      ...given,
      open: (path: string) => signedIn(given.server.url, given.ledger, `${path}?tenant=${given.tenant}`),
    };
  };
}
