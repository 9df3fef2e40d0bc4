import type { MouseEvent, SubmitEvent } from 'react';

export const submitting =
  (submit: (form: FormData) => void) =>
  (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    submit(new FormData(event.currentTarget, event.nativeEvent.submitter));
  };

export function field(form: FormData, name: string): string {
  const value = form.get(name);
  return typeof value === 'string' ? value.trim() : '';
}

export const lines = (text: string): string[] => text.split(/\r?\n/).flatMap((line) => line.trim() || []);

/** After the first click of a double click, another command's button may have moved under the pointer. */
export function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}
