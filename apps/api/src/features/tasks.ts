import { readTaskAt } from '@runledger/history';
import { answerRequest, attestStop, createTask, editTask, retryTask, sendMessage, steerTask } from '@runledger/ledger';
import { Handles, LedgerHandler, type Call, type Reply } from '../http/call.js';

@Handles('createTask')
class CreateTask extends LedgerHandler {
  execute({ caller, body }: Call<'createTask'>): Reply<'createTask'> {
    return createTask(this.ledger, caller, body);
  }
}

@Handles('getTask')
class GetTask extends LedgerHandler {
  execute({ caller, params, query }: Call<'getTask'>): Reply<'getTask'> {
    return readTaskAt(this.ledger, caller.tenant, params.task, query);
  }
}

@Handles('editTask')
class EditTask extends LedgerHandler {
  execute({ caller, params, body }: Call<'editTask'>): Reply<'editTask'> {
    return editTask(this.ledger, caller, params.task, body);
  }
}

@Handles('sendMessage')
class SendMessage extends LedgerHandler {
  execute({ caller, params, body }: Call<'sendMessage'>): Reply<'sendMessage'> {
    return sendMessage(this.ledger, caller, params.task, body);
  }
}

@Handles('answerRequest')
class AnswerRequest extends LedgerHandler {
  execute({ caller, params, body }: Call<'answerRequest'>): Reply<'answerRequest'> {
    return answerRequest(this.ledger, caller, params.task, params.request, body);
  }
}

@Handles('retryTask')
class RetryTask extends LedgerHandler {
  execute({ caller, params, body }: Call<'retryTask'>): Reply<'retryTask'> {
    return retryTask(this.ledger, caller, params.task, body);
  }
}

@Handles('stopTask')
class StopTask extends LedgerHandler {
  execute({ caller, params }: Call<'stopTask'>): Reply<'stopTask'> {
    return steerTask(this.ledger, caller, params.task, 'task.stop_requested');
  }
}

@Handles('pauseTask')
class PauseTask extends LedgerHandler {
  execute({ caller, params }: Call<'pauseTask'>): Reply<'pauseTask'> {
    return steerTask(this.ledger, caller, params.task, 'task.paused');
  }
}

@Handles('resumeTask')
class ResumeTask extends LedgerHandler {
  execute({ caller, params }: Call<'resumeTask'>): Reply<'resumeTask'> {
    return steerTask(this.ledger, caller, params.task, 'task.resumed');
  }
}

@Handles('attestStop')
class AttestStop extends LedgerHandler {
  execute({ caller, params, body }: Call<'attestStop'>): Reply<'attestStop'> {
    return attestStop(this.ledger, caller, params.task, body);
  }
}

export const taskHandlers = [
  CreateTask,
  GetTask,
  EditTask,
  SendMessage,
  AnswerRequest,
  RetryTask,
  StopTask,
  PauseTask,
  ResumeTask,
  AttestStop,
];
