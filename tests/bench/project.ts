// A PDI job to import: nine loads of seven steps, each after a script that makes its table.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";

const LOADS = 9;
const SAMPLE = "../../crates/import/tests/projects/pdi";

function job(): string {
  const sample = readFileSync(`${SAMPLE}/daily.kjb`, "utf8");
  const [start, script, load] = sample.match(/<entry>.*?<\/entry>/gs)!;
  const entries = Array.from({ length: LOADS }, (_, n) =>
    [script, load].map((it) =>
      it
        .replace("</name>", ` ${n + 1}$&`)
        .replace("load_sales", `load_${n + 1}`)
        .replace(/(?<=<yloc>)\d+/, String(120 * (n + 1))),
    ),
  ).flat();
  const names = [start, ...entries].map((it) => /<name>(.*)</.exec(it)![1]);
  const hop = (to: string, at: number): string =>
    `<hop><from>${names[at]}</from><to>${to}</to><enabled>Y</enabled><evaluation>Y</evaluation></hop>`;
  return sample.replace(
    /<entries>.*<\/hops>/s,
    () =>
      `<entries>${start}${entries.join("")}</entries><hops>${names.slice(1).map(hop).join("")}</hops>`,
  );
}

/** Writes it into `folder`, with this many orders, and gives the paths of its files. */
export function writeProject(folder: string, rows: number): string[] {
  const load = readFileSync(`${SAMPLE}/load_sales.ktr`, "utf8");
  const order = (_: unknown, n: number): string =>
    `${n + 1};${10 + (n % 19)}/03/2024;${["TEA", "MUG", "POT"][n % 3]};${n % 4}\n`;
  const orders = Array.from({ length: rows }, order).join("");
  const files = [
    ["daily.kjb", job()],
    ["orders.csv", `order_id;day;product;quantity\n${orders}`],
    ...Array.from({ length: LOADS }, (_, n) => [`load_${n + 1}.ktr`, load]),
  ];
  mkdirSync(folder, { recursive: true });
  return files.map(([name, text]) => {
    writeFileSync(path.join(folder, name), text);
    return path.resolve(folder, name);
  });
}
