# Fixes lost-session: a follow-up that failed before it began no longer hides the run that holds the work.
resume:
  skipUnstartedFollowUps: true
finalization:
  retrySavedResult: false
task:
  failedRunStatus: in_review
