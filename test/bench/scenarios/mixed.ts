import { withContenders } from '../contenders/index.js';
import { mixed } from '../events.js';
import { appending, race, rowsOf } from '../race.js';
import type { Row, Setting } from '../scenario.js';
import { raceShapes, streaming } from '../shapes.js';

/** Events of up to 64 KB, beside the peers. */
export const run = (setting: Setting): Promise<Row[]> =>
  withContenders(setting, async (contenders) => {
    const [ours, emmett] = contenders;
    const rows = await raceShapes(contenders, mixed, setting.scale);
    const sdk = [streaming(ours.server, mixed), appending(emmett, mixed, 1, 1)];
    return [...rows, ...rowsOf('one runner through the SDK', await race('The SDK', sdk, setting.scale))];
  });
