const ledgerVariable = /^(RUNLEDGER_.*|DATABASE_URL|EVENTSTORE_URL|PGPASSWORD)$/;

/** The controller's environment, without anything that leads to the ledger or its stores. */
export function agentEnvironment(token: string, own: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  const secrets = [token, own.RUNLEDGER_TOKEN, own.DATABASE_URL, own.EVENTSTORE_URL].flatMap((value) => value || []);
  const isSafe = ([name, value = '']: [string, string | undefined]): boolean =>
    !ledgerVariable.test(name) && !secrets.some((secret) => value.includes(secret));
  return Object.fromEntries(Object.entries(own).filter(isSafe));
}
