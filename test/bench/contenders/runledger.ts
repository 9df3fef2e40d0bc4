import { connect } from 'node:net';
import type { Contender } from '../race.js';
import { serve, type Server } from '../server.js';

/** HTTP/1.1 on one socket. The load shares the server's cores, so it is kept as light as it can be. */
function openConnection(url: string) {
  const { hostname, port, host } = new URL(url);
  const socket = connect({ host: hostname, port: Number(port), noDelay: true }).setEncoding('latin1');
  let received = '';
  let waiting: { resolve: (body: string) => void; reject: (error: Error) => void };
  socket.on('error', (error) => waiting.reject(error));
  socket.on('data', (chunk) => {
    received += chunk;
    const bodyAt = received.indexOf('\r\n\r\n') + 4;
    if (bodyAt < 4 || received.length - bodyAt < Number(/content-length: (\d+)/i.exec(received)[1])) return;
    const [answer, body] = [received, received.slice(bodyAt)];
    received = '';
    if (answer.startsWith('HTTP/1.1 2')) waiting.resolve(body);
    else waiting.reject(new Error(body));
  });
  return {
    close: () => socket.end(),
    post: (path: string, token: string, value: unknown) =>
      new Promise<string>((resolve, reject) => {
        waiting = { resolve, reject };
        const body = JSON.stringify(value);
        const headers = `host: ${host}\r\nauthorization: Bearer ${token}\r\ncontent-type: application/json`;
        socket.write(
          `POST ${path} HTTP/1.1\r\n${headers}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`,
        );
      }),
  };
}

/** Over HTTP with a runner's token, and with masking, the chain, the read models and seals all on. */
export async function openRunledger(databaseUrl: string): Promise<Contender & { server: Server }> {
  const server = await serve(databaseUrl);
  const { token } = await server.ledger.createToken({ role: 'controller', name: 'bench' });
  return {
    name: 'Runledger',
    databaseUrl,
    server,
    close: () => server.stop(),
    writer() {
      const { post, close } = openConnection(server.url);
      let runnerToken: string;
      return {
        close,
        async begin({ taskId, runId, sessionId, sourceInstanceId }) {
          await post('/v1/tasks', token, { id: taskId, title: 'Fix the login page', assignee: 'coder' });
          const claim = { id: runId, agent: 'coder', controllerId: 'bench', sessionId, sourceInstanceId };
          ({ runnerToken } = JSON.parse(await post(`/v1/tasks/${taskId}/runs`, token, claim)));
        },
        async append(source, count) {
          const answer = await post(`/v1/runs/${source.runId}/events`, runnerToken, source.take(count));
          if (!answer.includes(`"highestContiguousSourceSeq":${source.seq}`)) throw new Error(answer);
        },
      };
    },
  };
}
