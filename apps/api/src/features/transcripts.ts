import { Ledger } from '@runledger/ledger';
import { readTimings, Transcripts } from '@runledger/transcript';
import { Handles, LedgerHandler, type Call, type Reply } from '../http/call.js';

@Handles('getTranscript')
class GetTranscript {
  constructor(private readonly transcripts: Transcripts) {}

  execute({ caller, params, query }: Call<'getTranscript'>): Reply<'getTranscript'> {
    return this.transcripts.read(caller.tenant, params.run, query);
  }
}

@Handles('getTimings')
class GetTimings extends LedgerHandler {
  execute({ caller, params, query }: Call<'getTimings'>): Reply<'getTimings'> {
    return readTimings(this.ledger, caller.tenant, params.run, query);
  }
}

export const transcriptProviders = [
  { provide: Transcripts, inject: [Ledger], useFactory: (ledger: Ledger): Transcripts => new Transcripts(ledger) },
  GetTranscript,
  GetTimings,
];
