export interface ServeOptions {
  dataDir: string;
  port: number;
  host: string;
  rulesFile?: string;
  databaseUrl?: string;
}

export interface Server {
  url: string;
  firstStart: boolean;
  close(): Promise<void>;
  /** Resolves if the server can no longer work, and should be closed. */
  failed: Promise<Error>;
}

export function serve(options: ServeOptions): Promise<Server> {
  return Promise.reject(new Error(`Nothing can be served from ${options.dataDir} yet.`));
}
