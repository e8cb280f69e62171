// Saves rows that the page holds. Only a workbook needs the server.

import { element } from "./elements.js";
import { call } from "./server.js";

const WORKBOOK_PATIENCE_MS = 120_000;
// Without this mark, Excel does not take a CSV for UTF-8.
const BYTE_ORDER_MARK = "\ufeff";
// What a spreadsheet would run. `turntag.transcripts.formulas` has the same rule, and undoes it.
const FORMULA = /^(?!-\d+(?:[.,]\d+)?$)'*(?:[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20])/;

function csvCell(value) {
  if (value === null) return "";
  const text = typeof value === "string" ? value.replace(FORMULA, "'$&") : JSON.stringify(value);
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const csvLine = (cells) => `${cells.map(csvCell).join(",")}\r\n`;
const jsonLine = (value) => `${JSON.stringify(value)}\n`;
const table = (columns, rows) => [columns, ...rows.map((row) => columns.map((name) => row[name] ?? null))];

const WRITERS = {
  csv: (columns, rows) => new Blob([BYTE_ORDER_MARK, ...table(columns, rows).map(csvLine)]),
  jsonl: (columns, rows) => new Blob(rows.map(jsonLine)),
  xlsx: (columns, rows) =>
    call("transcripts/workbook", {
      method: "POST",
      body: new Blob(table(columns, rows).map(jsonLine)),
      patienceMs: WORKBOOK_PATIENCE_MS,
    }),
};

/** `format` is the file's extension, and each row has the `columns` as its fields. */
export async function download(stem, format, columns, rows) {
  const href = URL.createObjectURL(await WRITERS[format](columns, rows));
  element("a", { href, download: `${stem}.${format}` }).click();
  URL.revokeObjectURL(href);
}
