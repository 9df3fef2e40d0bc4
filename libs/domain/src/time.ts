/** A UTC time as `toISOString` spells it. Two of them compare as strings. */
export type Time = string;

export const later = (time: Time, delayMs: number): Time => new Date(Date.parse(time) + delayMs).toISOString();

export const earliest = (times: readonly Time[]): Time | undefined => times.toSorted()[0];
