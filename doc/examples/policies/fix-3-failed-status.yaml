# Also fixes false-review: a failed run shows as blocked. This is the default policy.
resume:
  skipUnstartedFollowUps: true
finalization:
  retrySavedResult: true
task:
  failedRunStatus: blocked
