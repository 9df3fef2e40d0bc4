#!/bin/sh
set -eu

# The token goes through a file descriptor, where other users' `ps` cannot see it.
call() {
  path=$1
  shift
  curl -sS --fail-with-body -H @/dev/fd/3 -H 'Content-Type: application/json' "$@" "$RUNLEDGER_URL$path" 3<<END
Authorization: Bearer $RUNLEDGER_TOKEN
END
}
post() { answer=$(call "$1" --data-binary "$2") || { echo "$answer" >&2; exit 1; }; }

task="hello-$(date +%s)-$$"
run="$task-run"
event() {
  cat <<END
{"schema": "paperclip.prp.event.v1", "schemaVersion": 1, "runId": "$run", "normalizedSessionId": "session",
 "sourceKind": "runner", "sourceInstanceId": "runner", "sourceSeq": $1, "sourceEventId": "runner:$run:$1",
 "priority": 1, "emittedAt": "$(date -u +%FT%TZ)", "eventType": "$2", $3}
END
}

post /v1/tasks '{"id": "'"$task"'", "title": "Say hello", "assignee": "greeter"}'
post "/v1/tasks/$task/runs" '{"id": "'"$run"'", "agent": "greeter", "controllerId": "shell",
  "sessionId": "session", "sourceInstanceId": "runner"}'
post "/v1/runs/$run/events" "[
  $(event 1 turn.started '"payload": {}'),
  $(event 2 item.completed '"itemId": "answer",
    "payload": {"kind": "agentMessage", "channel": "final", "text": "Hello!"}'),
  $(event 3 run.result.proposed '"payload": {"schema": "paperclip.run_result.v1",
    "reportedWorkDisposition": "done", "summary": "Said hello.",
    "completionClaim": {"contractRevision": "1", "objectiveSatisfied": true, "criteria": [], "remainingWork": []},
    "evidence": [], "verification": [], "attentionRequests": [], "artifacts": []}'),
  $(event 4 run.terminal '"payload": {"schema": "paperclip.prp.terminal.v1",
    "turnTerminalState": "completed", "runTerminalState": "succeeded", "reportedWorkDisposition": "done"}')
]"

echo "$task $(call "/v1/tasks/$task" | sed 's/.*"status":"\([a-z_]*\)".*/\1/')"
