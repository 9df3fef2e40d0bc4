import type { RunView } from '@runledger/client';
import { useState, type ReactNode } from 'react';
import { Virtualizer } from 'virtua';
import { capitalised, Clock, spaced } from '../parts/format.js';
import { Icon } from '../parts/icon.js';
import { LongText } from '../parts/long-text.js';
import { Panel } from '../parts/panel.js';
import { Badge, toneOf } from '../parts/standing.js';
import { Empty, Loaded } from '../parts/states.js';
import { setParams } from '../shell/address.js';
import { stickToEnd } from './stick-to-end.js';
import type { Item, Page, TranscriptQuery } from './use-transcript.js';

interface Props {
  runs: RunView[];
  run: RunView | undefined;
  transcript: TranscriptQuery;
  children: ReactNode;
}

export function Transcript({ runs, run, transcript, children }: Props): ReactNode {
  // The newest run has no place in the address, so that the page goes on to the next one.
  const choose = (id: string): void => setParams({ run: id === runs.at(-1)?.id ? undefined : id });
  const tools = run && (
    <select aria-label="Run" value={run.id} onChange={({ target }) => choose(target.value)}>
      {runs.map(({ id }) => (
        <option key={id} value={id}>
          {id}
        </option>
      ))}
    </select>
  );
  return (
    <Panel title="Transcript" tools={tools} className="tall">
      <div className="fill">
        {run ? (
          <Loaded query={transcript}>
            {(page) =>
              page.items.length > 0 ? (
                <Items key={run.id} page={page} loadEarlier={transcript.loadEarlier} />
              ) : (
                <Empty title={run.state === 'running' ? 'No output yet' : 'This run sent no output'}>
                  {runs.length > 1 && 'Another run can be chosen above.'}
                </Empty>
              )
            }
          </Loaded>
        ) : (
          <Empty title="No run has started" />
        )}
      </div>
      {children}
    </Panel>
  );
}

const nearTopPx = 400;
/** Measuring then only ever moves the list down, which is never taken for the reader scrolling up. */
const shortestItemPx = 30;

function Items({ page: { items, nextCursor }, loadEarlier }: { page: Page; loadEarlier: () => void }): ReactNode {
  const [seen, setSeen] = useState({ items, grewAtTop: false });
  if (seen.items !== items) setSeen({ items, grewAtTop: (items[0]?.firstSeq ?? 0) < (seen.items[0]?.firstSeq ?? 0) });

  return (
    <div ref={stickToEnd} className="scroll" tabIndex={0} role="group" aria-label="Output">
      <Virtualizer
        data={items}
        itemSize={shortestItemPx}
        shift={seen.grewAtTop}
        onScroll={(offset) => offset < nearTopPx && loadEarlier()}
      >
        {(item, index) => (
          <div key={item.firstSeq} className="entry">
            {index === 0 && nextCursor !== null && (
              <button className="link" onClick={loadEarlier}>
                Show earlier output
              </button>
            )}
            {item.attempt > (items[index - 1]?.attempt ?? 1) && <p className="divider label">Attempt {item.attempt}</p>}
            <Entry item={item} />
          </div>
        )}
      </Virtualizer>
    </div>
  );
}

function speaker({ kind, channel }: Item): string {
  if (channel === 'final') return 'Final answer';
  return ['text', 'agentMessage', 'assistant_message'].includes(kind) ? 'Agent' : capitalised(kind);
}

function Entry({ item }: { item: Item }): ReactNode {
  const { tool, text, status, channel } = item;
  return (
    <div className={tool ? 'call' : channel === 'final' ? 'final' : undefined}>
      <p className="speaker">
        {tool && <Icon name="tool" />}
        <bdi>{tool ? tool.name : speaker(item)}</bdi>
        {status !== 'completed' && <Badge tone={toneOf(status)}>{spaced(status)}</Badge>}
        <Clock time={item.startedAt} />
      </p>
      {tool?.input && <LongText className="input" text={tool.input} />}
      {text && <LongText className="output" text={text} />}
    </div>
  );
}
