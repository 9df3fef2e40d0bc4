import { clientCommand, group } from '../command.js';
import { connect } from '../connection/connect.js';
import { print } from '../terminal/output.js';
import { moment } from '../terminal/text.js';

const show = clientCommand('show', 'Print the policy in force, as YAML.', 'rules show > policy.yaml').action(
  async (options) => {
    const current = await connect(options).ledger.getRules();
    const { stringify } = await import('yaml');
    print(current, () => [
      `# Rules ${current.id}, engine ${current.engine}, in force since ${moment(current.activatedAt)}`,
      ...stringify(current.policy).trimEnd().split('\n'),
    ]);
  },
);

export const rules = group('rules', 'Work with the policy.', 'rules show', [show]);
