import { UnknownFormatError } from './guards.js';
import { type Data, type Header, type Position, recordFormat, type RecordOutline } from './record.js';

/** A store's own text is trusted to be what `chainRecord` wrote; checking that is the work of `verifyRecord`. */
export function decodeOutline(
  position: Position,
  format: number,
  headerJson: string,
  dataJson: string | null,
): RecordOutline {
  if (format > recordFormat) throw new UnknownFormatError(format);
  return {
    position,
    header: JSON.parse(headerJson) as Header,
    data: dataJson === null ? null : (JSON.parse(dataJson) as Data),
  };
}
