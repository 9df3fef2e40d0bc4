import { useMutation } from '@tanstack/react-query';
import { useEffect, useRef, type ReactNode } from 'react';
import { submitting } from './form.js';
import { Problem } from './states.js';

interface DialogProps {
  title: string;
  confirm: string;
  action: (form: FormData) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** A form that stays open, with what was typed, until its action has succeeded. */
export function Dialog({ title, confirm, action, onClose, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const close = (): void => dialog.current?.close();
  const { mutate, error, isPending } = useMutation({ mutationFn: action, onSuccess: close });
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form className="stack" onSubmit={submitting(mutate)}>
        <h2>{title}</h2>
        {children}
        <Problem error={error} />
        <div className="buttons">
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button className="primary" disabled={isPending}>
            {confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}
