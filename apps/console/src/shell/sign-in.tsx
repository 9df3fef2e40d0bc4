import { RunledgerError } from '@runledger/client';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { field, submitting } from '../parts/form.js';
import { Problem } from '../parts/states.js';
import logo from './logo.svg';
import { hasStoredSession, signIn } from './session.js';

/** Loading the page again leaves nothing that was read with another token. */
const enter = (): void => location.reload();

export function SignIn({ ended }: { ended: Error | null }): ReactNode {
  const attempt = useMutation({ mutationFn: signIn, onSuccess: enter });
  const isSpentLink = ended instanceof RunledgerError && ended.code === 'link_spent';
  return (
    <main className="sign-in">
      <title>Sign in · Runledger</title>
      <form className="panel stack" onSubmit={submitting((form) => attempt.mutate(field(form, 'token')))}>
        <img src={logo} alt="" width={36} height={36} />
        <h1>Sign in to Runledger</h1>
        <p className="muted">
          Run <code>runledger console</code> for a one-time link, or paste a token. The browser keeps a session, and not
          the token.
        </p>
        <Problem error={attempt.error ?? ended} />
        <label className="field">
          Token
          <input name="token" type="password" autoComplete="off" placeholder="rl_…" required autoFocus />
        </label>
        <button className="primary" disabled={attempt.isPending}>
          Sign in
        </button>
        {isSpentLink && hasStoredSession() && (
          <button type="button" onClick={enter}>
            Go on with this browser&apos;s session
          </button>
        )}
      </form>
    </main>
  );
}
