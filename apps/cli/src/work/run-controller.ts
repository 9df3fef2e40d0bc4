import type { Notice } from '../../../controller/src/index.js';
import type { WorkFlags } from './options.js';
import { connect } from '../connection/connect.js';
import { nearestDataDir } from '../connection/local-server.js';
import { Failure, reportFailure } from '../failure.js';
import { print, warn } from '../terminal/output.js';
import { moment } from '../terminal/text.js';
import { type DriverName, isWithin, settingsFor } from './settings.js';

export async function runController(driver: DriverName, words: string[], flags: WorkFlags): Promise<void> {
  if (process.platform !== 'linux') {
    const why = 'It proves through /proc that processes have stopped.';
    throw new Failure('platform_unsupported', `runledger work needs Linux, or a Linux container. ${why}`);
  }
  const shutdown = new AbortController();
  // The handlers stay: under npm one Ctrl-C arrives twice.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => shutdown.abort(signal));
  const connection = connect(flags);
  const settings = settingsFor(driver, words, flags, connection);
  const { agent, dir, stateDir } = settings;
  const [{ work }] = await Promise.all([
    import('../../../controller/src/index.js'),
    connection.ledger.listWork({ agent, limit: 1 }),
  ]);

  tell({ event: 'ready', message: `Taking the tasks of ${agent}, to work in ${dir}. State is in ${stateDir}.` });
  const dataDir = nearestDataDir(dir);
  if (dataDir !== undefined && isWithin(dataDir, dir))
    warn(
      `warning: The ledger's admin token is in ${dataDir}, inside the agent's workspace. Give it another with --dir.`,
    );
  const status = await work(settings, shutdown.signal, tell).then((heard) => {
    if (!heard) warn('warning: The ledger did not hear of everything. The next controller will tell it.');
    return heard ? 0 : 1;
  }, reportFailure);
  // Requests to a ledger that is away would hold the process open. All that they carry is on disk.
  process.stdout.write('', () => process.exit(status));
}

function tell(notice: Notice): void {
  const at = new Date().toISOString();
  const { taskId, warning, message } = notice;
  print({ at, ...notice }, () => [
    [moment(at), taskId ?? [], `${warning ? 'warning: ' : ''}${message}`].flat().join('  '),
  ]);
}
