import { isRefusal } from '@runledger/client/error.js';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { usePathname } from 'wouter/use-browser-location';
import { IntegrityPage } from '../integrity/page.js';
import { Empty, Loading, Problem } from '../parts/states.js';
import { RulesPage } from '../rules/page.js';
import { TaskPage } from '../task/page.js';
import { TasksPage } from '../tasks/page.js';
import { base, href } from './address.js';
import { Frame } from './frame.js';
import { openSession, SessionContext, sessionKey } from './session.js';
import { SignIn } from './sign-in.js';

export function App(): ReactNode {
  const {
    data: session,
    error,
    refetch,
  } = useQuery({ queryKey: sessionKey, queryFn: openSession, staleTime: Infinity, refetchOnWindowFocus: false });
  // The path is read as it was sent, because an id may hold "/" and "%".
  const [section = '', id] = usePathname()
    .slice(base.length + 1)
    .split('/');

  if (session === null || isRefusal(error)) return <SignIn ended={error} />;
  if (!session) return <main>{error ? <Problem error={error} onRetry={() => void refetch()} /> : <Loading />}</main>;
  return (
    <SessionContext value={session}>
      <Frame section={section === 'tasks' ? '' : section}>{page(section, id)}</Frame>
    </SessionContext>
  );
}

function page(section: string, id: string | undefined): ReactNode {
  if (section === 'tasks' && id) return <TaskPage key={id} id={decodeURIComponent(id)} />;
  if (section === '' || section === 'tasks') return <TasksPage />;
  if (section === 'rules') return <RulesPage />;
  if (section === 'integrity') return <IntegrityPage />;
  return (
    <Empty title="There is no such page">
      <title>Not found · Runledger</title>
      <Link href={href('/')}>Go to the tasks</Link>
    </Empty>
  );
}
