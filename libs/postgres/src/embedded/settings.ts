export const SUPERUSER = 'runledger';
export const DATABASE = 'postgres';

/** Only names the socket file: nothing listens on TCP. */
export const PORT = 5432;
export const SOCKET_FILE = `.s.PGSQL.${PORT}`;

/** Relative to the cluster's folder, which only its owner can enter. */
export const SOCKET_DIR = '.';

/** Written to postgresql.conf once, where the user may change it. */
export const TUNING = `
# Runledger: an append-heavy log. Rarer checkpoints mean fewer full-page writes.
shared_buffers = 256MB
wal_buffers = 16MB
min_wal_size = 256MB
max_wal_size = 2GB
checkpoint_timeout = 15min
max_connections = 200
jit = off
log_checkpoints = off
`;

/** Given on the command line, which no configuration file can override. */
export const FIXED_SETTINGS = {
  fsync: 'on',
  synchronous_commit: 'on',
  full_page_writes: 'on',

  listen_addresses: '',
  port: String(PORT),
  unix_socket_directories: SOCKET_DIR,
  unix_socket_permissions: '0700',

  // Even an error's first line can quote a value, so errors go to the client alone. `log` ranks above `error` here.
  log_min_messages: 'log',
  log_error_verbosity: 'terse',
  log_min_error_statement: 'panic',
  log_statement: 'none',
  log_parameter_max_length: '0',
  log_parameter_max_length_on_error: '0',
};
