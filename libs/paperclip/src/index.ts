export { SourceError } from './source/source.js';
export { findHoldings, listMirrors } from './store/holdings.js';
export { importRecords } from './store/import-records.js';
export { importPaperclip, type ImportOptions } from './transfer/import-paperclip.js';
export type { ImportReport, ReportFlag } from './transfer/report.js';
