const suffixesByPrefix = {
  runner: 'connected reconnected reconciled disconnected draining backpressure suspending suspended stopped diagnostic',
  runtime: 'phase.changed',
  sandbox: 'metric',
  workspace: 'ready file.referenced',
  harness: 'starting ready exited',
  plan: 'updated',
  tool: 'execution.progressed',
  research: 'progressed',
  delegation: 'updated',
  model: 'route.changed verification.updated',
  context: 'compacted',
  artifact: 'viewed',
  review: 'mode.changed',
  memory: 'citation.referenced',
  safety: 'review.started review.completed',
  wait: 'started completed',
  provider: 'notice.recorded',
  session: 'starting resuming reconciled updated closed capabilities.updated goal.snapshot goal.updated goal.cleared',
  turn: 'submitted accepted completed interrupted cancelled',
  item: 'delta',
  mcp_app: 'discovered resource.resolved initializing ready host_context.changed failed teardown',
  interaction: 'request.proposed request.rejected response.progressed response.resolved response.delivered',
  run: 'detached result.rejected',
  attention: 'request.proposed request.routed request.resolved request.expired request.superseded',
  work: 'assessment.recorded',
  issue: 'status.decision.recorded status.decision.applied status.decision.rejected status.decision.superseded',
};

/** Paperclip's event types that tell the rules nothing, and stand for no action of their own. */
export const plainEventTypes: ReadonlySet<string> = new Set(
  Object.entries(suffixesByPrefix).flatMap(([prefix, suffixes]) =>
    suffixes.split(' ').map((suffix) => `${prefix}.${suffix}`),
  ),
);

/** Effects that are reported only once they have happened. */
export const effectEventTypes: ReadonlySet<string> = new Set([
  'workspace.change.updated',
  'workspace.diff.recorded',
  'artifact.generated',
  'terminal.input.sent',
  'interaction.request.materialized',
]);

/** The kinds of item that are only words. An item of any other kind is taken for an action. */
export const textItemKinds: ReadonlySet<string> = new Set([
  'agentMessage',
  'assistant_message',
  'userMessage',
  'user_message',
  'message',
  'text',
  'reasoning',
  'plan',
  'model',
  'thread_lineage',
  'goal',
  'verification',
  'steering_acknowledgement',
  'interrupt_acknowledgement',
]);
