import type { Usage } from '@runledger/protocol';

export const noUsage: Usage = {
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  costUsd: null,
};

function combine(a: Usage, b: Usage, operation: (a: number, b: number) => number): Usage {
  const costUsd = operation(a.costUsd ?? 0, b.costUsd ?? 0);
  return {
    inputTokens: operation(a.inputTokens, b.inputTokens),
    outputTokens: operation(a.outputTokens, b.outputTokens),
    cacheReadTokens: operation(a.cacheReadTokens, b.cacheReadTokens),
    cacheWriteTokens: operation(a.cacheWriteTokens, b.cacheWriteTokens),
    // Rounded, so that 0.1 and 0.2 dollars make 0.3.
    costUsd: (a.costUsd ?? b.costUsd) === null ? null : Number(costUsd.toFixed(9)),
  };
}

export const addUsage = (a: Usage, b: Usage): Usage => combine(a, b, (x, y) => x + y);

export const subtractUsage = (a: Usage, b: Usage): Usage => combine(a, b, (x, y) => Math.max(0, x - y));
