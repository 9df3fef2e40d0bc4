import type { ReactNode } from 'react';

export const glyphs = {
  plus: 'M8 3.5v9M3.5 8h9',
  message: 'M2.5 3.5h11v7.5H7.5L4.5 13.5V11h-2z',
  edit: 'M3 13l.6-3 7-7 2.4 2.4-7 7z',
  retry: 'M13 8a5 5 0 1 1-1.6-3.7L13 5.8M13 2.5v3.3H9.7',
  stop: 'M4.5 4.5h7v7h-7z',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  play: 'M5 3.5l7.5 4.5L5 12.5z',
  check: 'M3.5 8.5l3 3 6-7',
  cross: 'M4.5 4.5l7 7M11.5 4.5l-7 7',
  flag: 'M4.5 13.5V3h8l-2 2.75 2 2.75h-8',
  restart: 'M9 2L4 9h4l-1 5 5-7H8z',
  question: 'M5.5 5.75a2.5 2.5 0 1 1 3.6 2.25c-.7.4-1.1.9-1.1 1.75M8 12.5v.1',
  shield: 'M8 2l5 2v4c0 3-2.2 5-5 6-2.8-1-5-3-5-6V4z',
  file: 'M4 2.5h5l3 3v8H4zM9 2.5v3h3',
  tool: 'M3 4.5L6.5 8 3 11.5M8.5 12H13',
  alert: 'M8 3.5V9M8 12.2v.1',
  search: 'M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.3 10.3L13.5 13.5',
  left: 'M10 3.5L5.5 8l4.5 4.5',
  right: 'M6 3.5L10.5 8 6 12.5',
  theme: 'M13.5 9.5a5.7 5.7 0 1 1-7-7 4.8 4.8 0 0 0 7 7z',
  leave: 'M6.5 2.5h-3.5v11h3.5M7 8h6.5M10.5 5l3 3-3 3',
};
export type Glyph = keyof typeof glyphs;

export function Icon({ name }: { name: Glyph }): ReactNode {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden>
      <path d={glyphs[name]} />
    </svg>
  );
}
