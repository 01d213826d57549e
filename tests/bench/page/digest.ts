/**
 * Stands for a result: its rows and their hash, without the header and the quotes. Numbers count to
 * the cent, since only Rowplay's decimals are exact; the nudge keeps a half cent from going both ways.
 */
export function digest(csv: string, isOrdered: boolean): string {
  const lines = csv.trimEnd().split(/\r?\n/).slice(1);
  const toTheCent = (number: string): string =>
    String(Math.round(Number(number) * 100 + 0.0137) / 100);
  let all = 0;
  for (const line of lines) {
    const plain = line.replaceAll('"', "").replace(/\d+\.\d+/g, toTheCent);
    let hash = isOrdered ? all : 0;
    for (let at = 0; at < plain.length; at++) {
      hash = Math.imul(hash ^ plain.charCodeAt(at), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    all = (all + hash) | 0;
  }
  return `${lines.length} rows with hash ${(all >>> 0).toString(16)}`;
}
