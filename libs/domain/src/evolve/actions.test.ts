import { describe, expect, it } from '@jest/globals';
import { unknownAction } from '../state/run.js';
import {
  begin,
  checkpoint,
  effect,
  epoch,
  event,
  fail,
  given,
  inventory,
  processStopped,
  receipt,
  restart,
  running,
  start,
  times,
  type Step,
} from '../testing/index.js';

const open = (...steps: Step[]) => given(running, steps).run.actions.open.map(({ channel, id }) => `${channel} ${id}`);

describe('a receipt', () => {
  it('closes its own call, and no other', () => {
    expect(open(begin('a'), begin('b'), receipt('b'), receipt('c'))).toEqual(['item a']);
  });

  it('closes one of two calls that share an id', () => {
    expect(open(begin('a'), begin('a'), receipt('a'))).toEqual(['item a']);
  });

  it('closes nothing on another channel', () => {
    expect(open(begin('a', 'shell', 'item'), receipt('a', 'shell', 'tool'))).toEqual(['item a']);
  });

  it('closes nothing of another attempt', () => {
    const late = event({ signal: 'action_started', id: 'a', tool: 'shell', channel: 'item' }, { attempt: 1 });
    expect(open(checkpoint(), restart(), start(), late, receipt('a'))).toEqual(['item a']);
  });
});

describe('actions', () => {
  const beginAll = (count: number, tool = 'shell') => times(count, (index) => begin(`call-${index}`, tool));
  const receiptAll = (count: number) => times(count, (index) => receipt(`call-${index}`));

  it('leave the outcome unknown for good once more than 256 were open at once', () => {
    expect(unknownAction(given(running, beginAll(256), receiptAll(256)).run)).toBeNull();
    const scene = given(running, beginAll(257));
    const overflow = scene.log.length;
    expect(unknownAction(scene.given(begin('more'), receiptAll(257)).run)?.revision).toBe(overflow);
  });

  it('count as more than text past 256 completion calls', () => {
    const firstOther = (count: number) => given(running, beginAll(count, 'paperclip_finish')).run.actions.firstOther;
    expect([firstOther(256), firstOther(257)]).toEqual([null, { revision: 264, at: epoch }]);
  });

  it('are cited by the first', () => {
    const scene = given(running, effect);
    const first = scene.log.length;
    scene.given(effect, processStopped(), fail(), inventory());
    expect(scene.newest('run.replacement_refused').data.evidence).toEqual([first]);
  });
});
