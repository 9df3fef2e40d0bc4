import { useEffect, useRef, type ReactNode } from 'react';
import { Link } from 'wouter';
import { usePathname } from 'wouter/use-browser-location';
import { field, submitting } from '../parts/form.js';
import { Icon } from '../parts/icon.js';

import { useStored } from '../parts/stored.js';
import { href } from './address.js';
import logo from './logo.svg';
import { signOut, useSession } from './session.js';

const sections = [
  ['', 'Tasks'],
  ['rules', 'Rules'],
  ['integrity', 'Integrity'],
] as const;

export function Frame({ section, children }: { section: string; children: ReactNode }): ReactNode {
  const session = useSession();

  const main = useRef<HTMLElement>(null);
  const path = usePathname();
  useEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [path]);

  return (
    <>
      <header className="bar">
        <Link className="brand" href={href('/')} aria-label="Runledger">
          <img src={logo} alt="" width={22} height={22} />
          <span>Runledger</span>
        </Link>
        <nav aria-label="Sections">
          {sections.map(([name, label]) => (
            <Link key={name} href={href(`/${name}`)} aria-current={name === section ? 'page' : undefined}>
              {label}
            </Link>
          ))}
        </nav>
        <Tenant />
        <span className="holder">
          <bdi>{session.name}</bdi> <span className="badge">{session.role}</span>
        </span>
        <Theme />
        <button className="quiet" aria-label="Sign out" title="Sign out" onClick={() => void signOut(session)}>
          <Icon name="leave" />
        </button>
      </header>
      <main ref={main} tabIndex={-1}>
        {children}
      </main>
    </>
  );
}

function Tenant(): ReactNode {
  const { tenant, isAdmin } = useSession();
  const choose = submitting((form) => location.assign(href('/', { tenant: field(form, 'tenant') })));
  return (
    <form className="tenant" onSubmit={choose}>
      <label>
        Tenant <input name="tenant" defaultValue={tenant} readOnly={!isAdmin} spellCheck={false} />
      </label>
    </form>
  );
}

function Theme(): ReactNode {
  const [theme, setTheme] = useStored(localStorage, 'runledger.theme');
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  // Two presses come back to following the system.
  const other = (): string => (matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark');
  return (
    <button
      className="quiet"
      aria-label="Switch between light and dark"
      title="Light or dark"
      onClick={() => setTheme(theme ? '' : other())}
    >
      <Icon name="theme" />
    </button>
  );
}
