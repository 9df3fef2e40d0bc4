import { InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { clientCommand, group } from '../command.js';
import { connect } from '../connection/connect.js';
import { print, warn } from '../terminal/output.js';
import { number, table } from '../terminal/text.js';

const example = 'webhook add https://hooks.example.com/runledger --only task.stuck';

function webUrl(value: string): string {
  if (/^https?:\/\//i.test(value) && URL.canParse(value)) return value;
  throw new InvalidArgumentError('Give a whole URL, beginning with https:// or http://.');
}

const add = clientCommand('add', 'Add a webhook. Its signing secret alone goes to standard output.', example)
  .argument('<url>', 'where to POST each message', webUrl)
  .addOption(new Option('--only <event>', 'deliver one kind of event').choices(['task.status_changed', 'task.stuck']))
  .action(async (url, { only, ...options }) => {
    const { ledger, tenant } = connect(options);
    const added = await ledger.createWebhook({ url, tenant, events: only && [only] });
    warn(`Added webhook ${added.id} in tenant ${added.tenant}. Its secret is not shown again.`);
    print(added, () => [added.secret]);
  });

const list = clientCommand('list', 'List webhooks, with how their deliveries stand.', 'webhook list').action(
  async (options) => {
    const webhooks = await connect(options).ledger.listWebhooks();
    const rows = webhooks.items.map(({ id, tenant, events, pending, url, lastError }) => [
      id,
      tenant,
      events.join(','),
      number(pending),
      url,
      lastError ?? '-',
    ]);
    const heading = ['WEBHOOK', 'TENANT', 'EVENTS', 'PENDING', 'URL', 'LAST ERROR'];
    print(webhooks, () => (rows.length === 0 ? ['There is no webhook.'] : table([heading, ...rows])));
  },
);

const remove = clientCommand('remove', 'Remove a webhook, and drop its waiting deliveries.', 'webhook remove ID')
  .argument('<id>', 'its id in `webhook list`')
  .action(async (id, options) => {
    print(await connect(options).ledger.removeWebhook(id), () => [`Removed webhook ${id}.`]);
  });

export const webhook = group('webhook', 'Deliver status changes and stuck tasks.', example, [add, list, remove]);
