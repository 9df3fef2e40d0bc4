import { useState, type ReactNode } from 'react';
import { number } from './format.js';

const shownLength = 1500;

/** A megabyte of output is laid out only for someone who asks for it. */
export function LongText({ text, className = '' }: { text: string; className?: string }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const start = text.slice(0, shownLength).split('\n', 16).join('\n');
  return (
    <div className={`text ${className}`}>
      {isWhole ? text : start}
      {!isWhole && text.length > start.length && (
        <button type="button" className="link" onClick={() => setWhole(true)}>
          Show all {number(text.length)} characters
        </button>
      )}
    </div>
  );
}
