# Also fixes unapplied-result: Retry applies a saved result again, with no new run.
resume:
  skipUnstartedFollowUps: true
finalization:
  retrySavedResult: true
task:
  failedRunStatus: in_review
