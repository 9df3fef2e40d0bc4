/** Controls, line separators, lone surrogates and the marks that reorder a line. */
export const unprintable = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

const named: Partial<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Spells out whatever could steer a terminal or begin another line. Its escapes are also valid within JSON. */
export function oneLine(text: string): string {
  return text.replace(unprintable, (mark) => named[mark] ?? `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
