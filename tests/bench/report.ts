// The numbers that are asked for, and the tables that are printed.

export function count(option: string, text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new Error(`--${option} takes a whole number from 1, not "${text}"`);
}

export function printRow(cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

export function printHeadings(headings: string[]): void {
  console.log();
  printRow(headings);
  console.log(`${"|---".repeat(headings.length)}|`);
}

export function median(numbers: number[]): number {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function ms(time: number): string {
  return `${Math.round(time).toLocaleString("en")} ms`;
}

export function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(bytes < 1e7 ? 2 : 0)} MB`;
}
