import json
import os
import sys
import uuid
from datetime import datetime, timezone
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def call(path, body=None):
    headers = {"Authorization": "Bearer " + os.environ["RUNLEDGER_TOKEN"], "Content-Type": "application/json"}
    data = None if body is None else json.dumps(body).encode()
    try:
        with urlopen(Request(os.environ["RUNLEDGER_URL"] + path, data, headers), timeout=30) as response:
            return json.load(response)
    except HTTPError as error:
        sys.exit(error.read().decode())


task, run = f"hello-{uuid.uuid4()}", f"run-{uuid.uuid4()}"


def event(seq, event_type, payload, **fields):
    return {
        "schema": "paperclip.prp.event.v1", "schemaVersion": 1, "runId": run, "normalizedSessionId": "session",
        "sourceKind": "runner", "sourceInstanceId": "runner", "sourceSeq": seq, "sourceEventId": f"runner:{run}:{seq}",
        "priority": 1, "emittedAt": datetime.now(timezone.utc).isoformat(),
        "eventType": event_type, "payload": payload, **fields,
    }


call("/v1/tasks", {"id": task, "title": "Say hello", "assignee": "greeter"})
call(f"/v1/tasks/{task}/runs", {
    "id": run, "agent": "greeter", "controllerId": "python", "sessionId": "session", "sourceInstanceId": "runner",
})
call(f"/v1/runs/{run}/events", [
    event(1, "turn.started", {}),
    event(2, "item.completed", {"kind": "agentMessage", "channel": "final", "text": "Hello!"}, itemId="answer"),
    event(3, "run.result.proposed", {
        "schema": "paperclip.run_result.v1", "reportedWorkDisposition": "done", "summary": "Said hello.",
        "completionClaim": {"contractRevision": "1", "objectiveSatisfied": True, "criteria": [], "remainingWork": []},
        "evidence": [], "verification": [], "attentionRequests": [], "artifacts": [],
    }),
    event(4, "run.terminal", {
        "schema": "paperclip.prp.terminal.v1",
        "turnTerminalState": "completed", "runTerminalState": "succeeded", "reportedWorkDisposition": "done",
    }),
])

print(task, call(f"/v1/tasks/{task}")["status"])
