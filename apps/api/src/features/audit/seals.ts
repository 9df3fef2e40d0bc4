import { Injectable } from '@nestjs/common';
import { Seals } from '@runledger/audit';
import { Rejection } from '@runledger/ledger';
import { Handles, type Call, type Reply } from '../../http/call.js';

@Injectable()
class SealHandler {
  constructor(protected readonly seals: Seals) {}
}

@Handles('getSeal')
class GetSeal extends SealHandler {
  execute({ query }: Call<'getSeal'>): Reply<'getSeal'> {
    return this.seals.status(query.since);
  }
}

@Handles('seal')
class Seal extends SealHandler {
  async execute({ query, signal }: Call<'seal'>): Reply<'seal'> {
    const cut = await this.seals.sealNow(signal());
    const status = await this.seals.status(query.since);
    if (cut) return status;
    if (status.halted !== null) return new Rejection(409, 'sealing_halted', status.halted);
    const detail = 'Sealing is turned off, or is still catching up. Check RUNLEDGER_SEAL_INTERVAL_MS, and try again.';
    return new Rejection(409, 'sealing_behind', detail);
  }
}

@Handles('rotateKey')
class RotateKey extends SealHandler {
  async execute({ caller }: Call<'rotateKey'>): Reply<'rotateKey'> {
    return { key: (await this.seals.keys.rotate(caller.author)).key.text };
  }
}

export const sealHandlers = [GetSeal, Seal, RotateKey];
