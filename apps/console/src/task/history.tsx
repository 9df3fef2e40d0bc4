import type { Explanation, TimelineItem } from '@runledger/client';
import { limits } from '@runledger/protocol/limits.js';
import { reasonText } from '@runledger/protocol/reasons.js';
import type { ReactNode } from 'react';
import { VList } from 'virtua';
import { Link } from 'wouter';
import { Clock, counted } from '../parts/format.js';
import { Panel } from '../parts/panel.js';
import { hrefWith } from '../shell/address.js';
import { Revision, RuledOut } from './grounds.js';
import { authorName } from './use-task.js';

export function History({ explanation }: { explanation: Explanation }): ReactNode {
  const { timeline, omitted } = explanation;
  // What an answer rests on is kept however old it is, so the unbroken part is looked for from the end.
  const oldest = timeline.at(-limits.timelineItems);
  const tools =
    omitted > 0 && oldest ? (
      <Link href={hrefWith({ at: oldest.revision })}>{counted(omitted, 'older record')}</Link>
    ) : (
      <span className="muted">Newest first</span>
    );
  return (
    <Panel title="History" tools={tools} className="tall">
      <VList
        className="scroll"
        itemSize={56}
        tabIndex={0}
        role="group"
        aria-label="Records"
        data={timeline.toReversed()}
      >
        {(item) => <Record key={item.revision} item={item} />}
      </VList>
    </Panel>
  );
}

function Record({ item }: { item: TimelineItem }): ReactNode {
  const { revision, at, summary, text, decision } = item;
  return (
    <div className="record">
      <Revision revision={revision} />
      <div>
        <Clock time={at} />
        <p>
          <bdi className="author">{authorName(item)}</bdi> {summary}
        </p>
        {text !== null && <blockquote className="text">{text}</blockquote>}
        {decision && (
          <p className="muted" title={decision.reason}>
            {reasonText(decision.reason)} {decision.evidence.length > 0 && 'Rests on '}
            {decision.evidence.map((cited) => (
              <Revision key={cited} revision={cited} />
            ))}
          </p>
        )}
        {decision && <RuledOut reasons={decision.passed} />}
      </div>
    </div>
  );
}
