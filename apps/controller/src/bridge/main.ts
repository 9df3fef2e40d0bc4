// The task bridge. It holds no token: it writes each call to a file, which the runner reads when the turn ends.
import { appendFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';
import { bridgeName, type BridgeTool } from './calls.js';

const [callsFile] = process.argv.slice(2);
if (callsFile === undefined) throw new Error('The bridge is started by `runledger work`.');

const words = (length: number) => z.string().trim().min(1).max(length);

const tools: Record<BridgeTool, { description: string; inputSchema: z.ZodObject }> = {
  finish: {
    description: 'Report that your work on the task is finished. Call it once, then end your turn.',
    inputSchema: z.strictObject({
      summary: words(12_000).describe('What you did, or your answer.'),
      needsReview: z.boolean().optional().describe('A person must look at the work before it counts as done.'),
      unmetCriteria: z.array(words(240)).max(100).optional().describe('The ids of criteria that you did not meet.'),
      artifacts: z.array(words(1000)).max(100).optional().describe('Paths or URLs of what you deliver.'),
    }),
  },
  block: {
    description: 'Report that you cannot go on until somebody acts, then end your turn.',
    inputSchema: z.strictObject({
      reason: words(4000),
      unblockAction: words(4000).describe('What must be done before you can go on.'),
      owner: words(240).optional().describe('Who must do it.'),
    }),
  },
  ask: {
    description: 'Ask a person a question, then end your turn. The answer comes as your next message.',
    inputSchema: z.strictObject({ question: words(4000) }),
  },
};

const server = new McpServer({ name: bridgeName, version: '1' });
for (const [tool, definition] of Object.entries(tools)) {
  server.registerTool(tool, definition, (input) => {
    appendFileSync(callsFile, `${JSON.stringify({ ...input, tool })}\n`);
    return { content: [{ type: 'text', text: 'Recorded. End your turn now.' }] };
  });
}
await server.connect(new StdioServerTransport());
