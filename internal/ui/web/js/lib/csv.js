// Reads comma- or tab-separated text, for a preview.

/**
 * @param {string} text
 * @param {string} separator
 * @param {number} mostRows
 */
export function parseCSV(text, separator, mostRows) {
  const field = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\\r\\n]*))(${separator}|\\r\\n|\\n|\\r|$)`, "y");
  /** @type {string[][]} */
  const rows = [];
  /** @type {string[]} */
  let row = [];
  while (rows.length < mostRows && (field.lastIndex < text.length || row.length)) {
    const match = field.exec(text);
    if (!match) break;
    row.push(match[1]?.replaceAll('""', '"') ?? match[2] ?? "");
    if (match[3] !== separator) {
      rows.push(row);
      row = [];
    }
  }
  return rows;
}
