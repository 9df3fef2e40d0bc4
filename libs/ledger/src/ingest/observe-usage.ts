import type { Observation } from '@runledger/domain';
import { isJsonObject, type Usage } from '@runledger/protocol';
import { identifier } from './identifier.js';

/** Far above any real bill, and low enough that sums stay exact. */
const maxAmount = 1e12;

const amount = (value: unknown): number | null =>
  typeof value === 'number' && value >= 0 && value <= maxAmount ? value : null;
const tokens = (value: unknown): number => Math.round(amount(value) ?? 0);

/** Reads Paperclip's measurement, or the snapshot of Codex, which keeps its running totals under `total`. */
function measure(value: unknown): Usage | null {
  const counters = isJsonObject(value) && isJsonObject(value.total) ? value.total : value;
  if (!isJsonObject(counters) || (amount(counters.inputTokens) ?? amount(counters.outputTokens)) === null) return null;
  return {
    inputTokens: tokens(counters.inputTokens),
    outputTokens: tokens(counters.outputTokens),
    cacheReadTokens: tokens(counters.cacheReadTokens ?? counters.cachedInputTokens),
    cacheWriteTokens: tokens(counters.cacheWriteTokens),
    costUsd: amount(counters.providerCostUsd),
  };
}

export function observeUsage(payload: Record<string, unknown>, counters: unknown): Observation | null {
  const cumulative = measure(counters);
  if (!cumulative) return null;
  const delta = payload.runDeltaAvailable === false ? null : measure(payload.runDelta);
  // The field is required, so a runner that cannot work it out fills it with zeros.
  const runDelta = delta && delta.inputTokens + delta.outputTokens > 0 ? delta : null;
  return {
    signal: 'usage',
    model: typeof payload.model === 'string' ? identifier(payload.model) : null,
    cumulative,
    runDelta,
  };
}

export function observeBaseline(counters: unknown): Observation | null {
  const cumulative = measure(counters);
  return cumulative && { signal: 'usage_baseline', cumulative };
}
