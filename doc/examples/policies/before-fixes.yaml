# The policy under which the demo's three incidents happen. A key that is left out has its default.
resume:
  skipUnstartedFollowUps: false
finalization:
  retrySavedResult: false
task:
  failedRunStatus: in_review
